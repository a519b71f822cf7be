"""A run that takes too much memory ends with an error, and leaves its output alone."""

import sys

import pytest
from support.commands import DENSE, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the limit")

PLUGIN = """
from xdsl.passes import ModulePass

class Grow(ModulePass):
    name = "grow"

    def apply(self, ctx, op):
        {}
"""
GROWTH = {
    "small objects": "self.held = [(n, str(n)) for n in range(5_000_000)]",
    "one block": "bytearray(2**30)",
}


def grown(folder, growth, gib, *command):
    (folder / "grow.py").write_text(PLUGIN.format(growth))
    words = [*(command or ["tfg-opt"]), DENSE, "--load", "grow.py", "-p", "grow", "-o", "out.pb"]
    return run(*words, cwd=folder, check=False, env={"TFG_MEMORY_GIB": gib})


@pytest.mark.parametrize("name", GROWTH)
def test_too_much(name, tmp_path):
    (tmp_path / "out.pb").write_bytes(b"old")
    done = grown(tmp_path, GROWTH[name], "0.05")
    error = "tfg-opt: error: out of memory; a run may take 0.05 GiB, unless TFG_MEMORY_GIB allows more\n"
    assert (done.returncode, done.stderr) == (1, error)
    assert (tmp_path / "out.pb").read_bytes() == b"old"


def test_the_variable_allows_more(tmp_path):
    assert grown(tmp_path, "bytes(2**30)", "2").returncode == 0


def test_there_is_a_limit_by_default(tmp_path):
    assert "a run may take" in grown(tmp_path, "bytes(9 * 2**30)", "").stderr


@pytest.mark.parametrize("gib", ["0", "4GB"])
def test_a_limit_that_is_no_size(gib, tmp_path):
    assert "must be a number above 0" in grown(tmp_path, "pass", gib).stderr


def test_the_command_of_the_reducer_has_no_limit(tmp_path):
    command = [sys.executable, "-c", "bytes(2**30)"]
    done = run("tfg-reduce", DENSE, "--", *command, check=False, env={"TFG_MEMORY_GIB": "0.1"})
    assert "it does not fail" in done.stderr
