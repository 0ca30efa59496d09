"""Batches of matrix products, shared among threads."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from ordiflow.parallel import Item, Result, map_threads

_libraries = cache(ThreadpoolController)


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """They keep spinning long after a product is done, and would take the cores from our own threads."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


def on_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    if len(items) < 2:
        return [work(item) for item in items]
    with without_blas_threads():
        return map_threads(work, items)
