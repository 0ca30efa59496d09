import json
import os
import subprocess
import sys

import psutil
import pytest

from ordiflow.pipeline import forks
from ordiflow.resources import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")

SCRIPT = """\
import json, os, sys, time
is_forked = "pandas" in sys.modules
import numpy, threadpoolctl
threads = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
told = [is_forked, sys.argv[1:], os.getcwd(), os.environ["WORD"], sys.stdin.read(), *threads]
print(json.dumps([*told, os.getpid()]), flush=True)
if sys.argv[1] == "wait":
    time.sleep(60)
sys.exit(int(sys.argv[1]))
"""


@pytest.fixture(scope="module", autouse=True)
def server():
    with forks.serving():
        yield


def start(folder, argument, through=(), **environment):
    (folder / "job.py").write_text(SCRIPT)
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = subprocess.Popen(
        [*through, sys.executable, "-P", "-S", ROOT / "scripts" / "forked.py", "job.py", argument],
        cwd=folder,
        env=os.environ | threads | {"WORD": "é"} | environment,
        text=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    )
    command.stdin.write("params")
    command.stdin.close()
    return command, json.loads(command.stdout.readline())


def test_a_fork_has_all_that_its_command_was_given_and_returns_its_status(tmp_path):
    command, told = start(tmp_path, "2", OMP_NUM_THREADS="2")
    assert told[:-1] == [True, ["2"], str(tmp_path), "é", "params", 2]
    assert command.wait() == 2


def test_a_crash_leaves_its_traceback(tmp_path):
    command, _ = start(tmp_path, "no number")
    assert command.wait() == 1
    assert "ValueError" in command.stderr.read()


@pytest.mark.parametrize(
    "other", [{"through": ["bash", "-c", '"$@"; exit $?', "-"]}, {forks.VARIABLE: "gone"}]
)
def test_a_job_that_another_process_or_machine_starts_runs_on_its_own(tmp_path, other):
    command, told = start(tmp_path, "0", **other)
    assert told[:-1] == [False, ["0"], str(tmp_path), "é", "params", 1]
    assert command.wait() == 0


def test_killing_the_command_ends_the_fork(tmp_path):
    command, told = start(tmp_path, "wait")
    fork = psutil.Process(told[-1])
    command.kill()
    fork.wait(20)
    assert not fork.is_running()


def test_killing_the_fork_fails_the_command(tmp_path):
    command, told = start(tmp_path, "wait")
    psutil.Process(told[-1]).kill()
    assert command.wait(20) == 1
