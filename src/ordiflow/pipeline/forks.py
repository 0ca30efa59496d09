"""Jobs start as forks of one process that has imported the libraries, which would take most of a short job.

Snakemake still starts each job's command, and waits for it. That command runs scripts/forked.py, which hands
its arguments, folder, environment and streams to the server here. Without a server it runs the script itself.
"""

import gc
import json
import os
import runpy
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from importlib import import_module
from tempfile import TemporaryDirectory

# Names the private folder of the server's socket.
VARIABLE = "ORDIFLOW_FORKS"
# New objects between sweeps for garbage. Python's default has it sweep all through an import, in vain.
RARELY = 100_000
# A job's record lists all that its process has loaded. So these are only what every result rests on anyway.
_PRELOADED = (
    "scipy.linalg",
    "scipy.sparse",
    "scipy.special",
    "ordiflow.io.store",
    "ordiflow.io.tsv",
    "ordiflow.pipeline.analyses",
    "ordiflow.pipeline.preparation",
    "ordiflow.pipeline.task",
)


@contextmanager
def serving() -> Iterator[None]:
    """For the jobs that this process starts. The server imports while Snakemake does."""
    with ExitStack() as stack:
        # Elsewhere, the system's own libraries do not survive a fork.
        if sys.platform == "linux":
            with suppress(OSError):
                _start(stack)
        yield


def _start(stack: ExitStack) -> None:
    folder = stack.enter_context(TemporaryDirectory(prefix="ordiflow-", ignore_cleanup_errors=True))
    with socket.socket(socket.AF_UNIX) as listener, chdir(folder):
        # A job looks for its parent's number, so that one which a cluster has started finds nothing.
        listener.bind(str(os.getpid()))
        listener.listen(socket.SOMAXCONN)
        threads = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
        command, silent = [sys.executable, "-P", __file__, folder, str(os.getpid())], subprocess.DEVNULL
        server = subprocess.Popen(
            command, stdin=listener.fileno(), stdout=silent, stderr=silent, env=os.environ | threads
        )
    os.environ[VARIABLE] = folder
    stack.callback(os.environ.pop, VARIABLE)
    stack.callback(server.wait)
    stack.callback(server.kill)


class _Job(socketserver.StreamRequestHandler):
    """Runs in the fork. It answers with one byte as it starts, and with the exit status."""

    def handle(self) -> None:
        for number, stream in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(stream, number)
        sys.argv, folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=self._end_with_command, daemon=True).start()
        self.wfile.write(b"\0")
        self.wfile.write(bytes([_run(sys.argv[0])]))

    def _end_with_command(self) -> None:
        with suppress(OSError):
            self.request.recv(1)
        os._exit(1)


def _run(script: str) -> int:
    from threadpoolctl import threadpool_limits

    try:
        if (threads := int(os.environ["OMP_NUM_THREADS"])) > 1:
            threadpool_limits(threads)
        runpy.run_path(script, run_name="__main__")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


class _Server(socketserver.ForkingMixIn, socketserver.TCPServer):
    max_children = sys.maxsize

    def __init__(self, folder: str, parent: str) -> None:
        socketserver.BaseServer.__init__(self, folder, _Job)
        self.socket, self.folder, self.parent = socket.socket(fileno=os.dup(0)), folder, int(parent)

    def service_actions(self) -> None:
        super().service_actions()
        if os.getppid() != self.parent:
            shutil.rmtree(self.folder, ignore_errors=True)
            os._exit(0)


def _preload() -> None:
    import numba

    from ordiflow.pipeline.records import software_in_use

    for module in _PRELOADED:
        import_module(module)
    numba.njit(lambda: 0)()  # most of numba loads with its first function
    software_in_use()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(RARELY)
    _preload()
    gc.freeze()
    _Server(*sys.argv[1:]).serve_forever()
