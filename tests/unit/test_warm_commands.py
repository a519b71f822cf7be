"""A command that is forked from the warm process behaves as a new process does. Most tests rely on that."""

import signal

import pytest
from support.commands import DENSE, capped, run


@pytest.mark.parametrize(
    "script",
    [
        'tfg-opt "$0" -t pb | tfg-opt -f pb -p tfg-cse',
        'tfg-opt "$0" --fetches absent',
        'tfg-opt "$0" --no-such-flag',
        'echo "CHECK: absent" > checks; tfg-opt "$0" | filecheck checks',
    ],
)
def test_output_and_status_are_those_of_a_new_process(script, tmp_path):
    warm, cold = (run("sh", "-c", script, DENSE, cwd=tmp_path, check=False, cold=c) for c in (False, True))
    assert (warm.returncode, warm.stdout, warm.stderr) == (cold.returncode, cold.stdout, cold.stderr)
    assert warm.stdout or warm.returncode


def test_an_exception_and_a_crash_are_failures():
    raised = run("warm-python", "-c", "1 / 0", check=False)
    assert raised.returncode == 1 and "Traceback" in raised.stderr
    assert run("warm-python", "-c", "import os; os._exit(0)", check=False).returncode == -signal.SIGABRT


def test_the_memory_limit_is_passed_on():
    assert "MemoryError" in capped("warm-python", "-c", "bytearray(2**30)").stderr
