"""What the commands do to their output files and streams, above all when writing fails."""

import os
import signal
import subprocess

import pytest
from support.commands import ROOT, TFG_OPT, run
from support.protos import message, placeholder

EXAMPLE = ROOT / "examples" / "dense.pbtxt"
GRAPH = message(EXAMPLE.read_text())


def test_output_is_deterministic_and_may_replace_the_input(tmp_path):
    path, contents = tmp_path / "graph.pb", set()
    path.write_bytes(GRAPH.SerializeToString())
    path.chmod(0o640)
    for seed in "123":
        run("tfg-opt", path, "-p", "tfg-cse,tfg-add-default-attrs", "-o", path, env={"PYTHONHASHSEED": seed})
        contents.add(path.read_bytes())
    assert len(contents) == 1
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_is_an_error():
    done = run("tfg-opt", EXAMPLE, "-t", "pb", "-o", "/dev/full", check=False)
    assert (done.returncode, done.stderr) == (
        1,
        "tfg-opt: error: /dev/full: cannot write it: No space left on device\n",
    )


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("size", [2_000, 100_000])
def test_standard_output_that_is_cut_short_is_an_error(unbuffered, size, tmp_path):
    (tmp_path / "long.pbtxt").write_text(placeholder("x" * size))
    script = "ulimit -f 1; tfg-opt long.pbtxt > cut.mlir"
    environment = {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    done = run("sh", "-c", script, cwd=tmp_path, env=environment, check=False)
    assert (done.returncode, done.stderr) == (1, "tfg-opt: error: [Errno 27] File too large\n")


@pytest.mark.parametrize(
    ("rest", "status"),
    [("-o a.pb >&-", 0), ("-p tfg-cse -o a.pb 2>&-", 0), (">&-", 1), ("--fetches z 2>&-", 1)],
)
def test_closed_streams(rest, status, tmp_path):
    done = run("sh", "-c", f'tfg-opt "$0" {rest}', EXAMPLE, cwd=tmp_path, check=False, cold=True)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (status, "", False)


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_by_name_is_not_replaced(name, tmp_path):
    script = f'(echo first; tfg-opt "$0" -o {name}; tfg-diff "$0" "$0" -o {name}; echo last) > log'
    run("sh", "-c", script, EXAMPLE, cwd=tmp_path)
    assert (tmp_path / "log").read_text().startswith("first\nmodule {")
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


@pytest.mark.parametrize(
    "call",
    [
        "tfg-opt -t summary",
        "tfg-opt -t mlir --elide-constants 0",
        "tfg-run --random-inputs",
        "tfg-diff model",
        "tfg-reduce -t pb -p tfg-bind{z=1}",
    ],
)
def test_a_result_that_is_not_the_graph_does_not_replace_it(call, model):
    before = (graph := model / "saved_model.pb").read_bytes()
    done = run(*call.split(), "model", "-o", graph, cwd=model.parent, check=False)
    assert done.returncode and "it is an input" in done.stderr
    assert graph.read_bytes() == before


def test_a_closed_pipe_ends_the_run_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [TFG_OPT, ROOT / "examples/dense.pbtxt"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


INTERRUPTING_PLUGIN = """
import os, signal
os.fsync = lambda _: signal.raise_signal(signal.SIGINT)
"""


def test_ctrl_c_while_writing_leaves_the_old_output(tmp_path):
    (tmp_path / "interrupt.py").write_text(INTERRUPTING_PLUGIN)
    (output := tmp_path / "out" / "graph.pb").parent.mkdir()
    output.write_bytes(b"old")
    source = ROOT / "examples/dense.pbtxt"
    done = run("tfg-opt", source, "--load", tmp_path / "interrupt.py", "-o", output, check=False, cold=True)
    assert done.returncode == 128 + signal.SIGINT
    assert "Traceback" not in done.stderr
    assert [path.read_bytes() for path in output.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("output", ["graph.pb", "new/", "model/"])
def test_a_signal_while_writing_leaves_no_temporary(output, number, model, tmp_path):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "stop.py").write_text(f"import os\nos.fsync = lambda _: os.kill(os.getpid(), {int(number)})")
    (tmp_path / "graph.pb").write_bytes(b"old")
    before = contents()
    call = ["tfg-opt", model, "--load", "stop.py", "-o", output]
    done = run(*call, cwd=tmp_path, check=False, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, done.stderr) == (128 + number, "")
    assert contents() == before


def test_a_run_under_nohup_outlives_its_terminal(tmp_path):
    (tmp_path / "hang_up.py").write_text("import signal\nsignal.raise_signal(signal.SIGHUP)")
    run("nohup", "tfg-opt", EXAMPLE, "--load", "hang_up.py", "-o", "graph.pb", cwd=tmp_path, cold=True)
    assert (tmp_path / "graph.pb").stat().st_size > 0


def test_sigterm_removes_the_folder_of_the_reducer(tmp_path):
    command = ["sh", "-c", "kill $PPID; sleep 600"]
    done = run("tfg-reduce", EXAMPLE, "--", *command, check=False, env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())
