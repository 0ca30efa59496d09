"""Threads for our own kernels, which release the GIL and are compiled once per installation."""

import logging
import os
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from inspect import getsource
from operator import length_hint
from threading import current_thread
from typing import Any, TypeVar, cast

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_SECONDS_BETWEEN_REPORTS = 3
_WORKER = "ordiflow"


def thread_count() -> int:
    """OMP_NUM_THREADS, which Snakemake sets to a job's threads, or else every core we may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdigit():
        return max(1, int(asked))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Results in the order of the items, so that they never depend on the number of threads."""
    pieces = list(items)
    if len(pieces) < 2 or thread_count() == 1 or current_thread().name.startswith(_WORKER):
        return [work(piece) for piece in with_progress(pieces)]
    with without_blas_threads():
        return list(with_progress(_pool(thread_count(), os.getpid()).map(work, pieces), len(pieces)))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Starting threads takes as long as a short task, so each process keeps its own."""
    return ThreadPoolExecutor(threads, _WORKER)


def without_blas_threads() -> AbstractContextManager[object]:
    """They keep spinning long after a product is done, and would take the cores from our own threads."""
    return cast(AbstractContextManager[object], _blas("scipy.linalg" in sys.modules).limit(limits=1))


@cache
def _blas(with_scipy: bool) -> Any:
    """Finding the libraries is slow, so it is redone only once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def with_progress(items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """Log how far a long loop has got. A workflow job's log is shown beside its progress bar."""
    total = total or length_hint(items)
    reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            logging.getLogger(__name__).info("%s parts done", f"{done} of {total}" if total else done)
            reported = time.monotonic()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit`, free of the GIL, and cached on disk if numba finds a place to write."""
    import numba

    def compiled(function: Function) -> Function:
        result = numba.njit(nogil=True, **options)(function)
        name = function.__qualname__
        with suppress(OSError, RuntimeError, AttributeError):  # the last under NUMBA_DISABLE_JIT
            # This names the cache. Left alone, numba misses an edit to a kernel in another file,
            # and crashes on an old cache of a type that has since been renamed.
            function.__qualname__ += f"_{zlib.crc32(_compiled_source(function.__module__).encode()):x}"
            result.enable_caching()
        function.__qualname__ = name
        return cast(Function, result)

    return compiled


@cache
def _compiled_source(module: str) -> str:
    """That of a module with kernels, and of all such that it imports from its package."""
    source = getsource(sys.modules[module])
    if not re.search(r"^from (numba|.* import .*\bkernel\b)", source, re.MULTILINE):
        return ""
    imported = re.findall(rf"^from ({module.partition('.')[0]}\S*) import", source, re.MULTILINE)
    return source + "".join(map(_compiled_source, imported))
