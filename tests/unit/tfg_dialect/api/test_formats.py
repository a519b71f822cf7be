"""Each format carries its reader and writer, and a plugin can add one."""

import gzip
import subprocess
from unittest import mock

import pytest
from support.commands import DENSE, TFG_OPT, run

import tfg_dialect as tfg
from tfg_dialect.api.formats import FORMATS

PLUGIN = """
import gzip
import tfg_dialect as tfg

tfg.add_format(
    "packed",
    read=lambda content: tfg.parse(gzip.decompress(content).decode()),
    write=lambda module: gzip.compress(tfg.to_bytes(module, "mlir")),
    suffixes=".mlir.gz",
)
tfg.add_format("count", write=lambda module: f"{len([*tfg.graph_of(module).nodes])}\\n", is_text=True)
tfg.add_format("source", read=tfg.parse, suffixes=[".source"], is_text=True)
"""


@pytest.fixture(autouse=True)
def restore_the_table():
    with mock.patch.dict(FORMATS):
        yield


@pytest.fixture
def command(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return lambda name, *words, **options: run(name, "--load", "mine.py", *words, cwd=tmp_path, **options)


@pytest.mark.parametrize("name", ["onnx", "onnx-text", "summary", "dot", "html"])
def test_a_format_without_a_reader_says_so(name):
    done = run("tfg-opt", DENSE, "-f", name, check=False)
    assert done.returncode == 1
    assert done.stderr == f"tfg-opt: error: {DENSE}: the format '{name}' can be written, but not read\n"


def test_every_command_reads_the_format_of_a_plugin(command, tmp_path):
    command("tfg-opt", DENSE, "-o", "a.MLIR.gz")
    command("tfg-opt", DENSE, "-t", "packed", "-o", "b.bin")
    assert gzip.decompress((tmp_path / "a.MLIR.gz").read_bytes()).decode() == run("tfg-opt", DENSE).stdout
    pruned = command("tfg-opt", "a.MLIR.gz", "--fetches", "logits", "-p", "tfg-prune", "-t", "count")
    assert pruned.stdout == "3\n"
    assert "loss: float32" in command("tfg-run", "b.bin", "-f", "packed", "--random-inputs").stdout
    command("tfg-diff", "a.MLIR.gz", "b.bin", "-f", "packed")
    assert "tfg.graph" in command("tfg-reduce", "b.bin", "-f", "packed", "--", "false").stdout


def test_the_format_of_a_plugin_goes_through_pipes(command, tmp_path):
    packed = gzip.compress(tfg.to_bytes(tfg.load(DENSE), "mlir"))
    words = [TFG_OPT, "--load", tmp_path / "mine.py", "-f", "packed", "-t", "packed"]
    done = subprocess.run(words, input=packed, capture_output=True, check=True)
    assert gzip.decompress(done.stdout) == gzip.decompress(packed)


def test_a_text_format_serves_for_a_split_file(command):
    text = "// -----\n".join([tfg.to_text(tfg.new_module())] * 2)
    assert command("tfg-opt", "--split-input-file", "-t", "count", input=text).stdout == "0\n// -----\n0\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tfg-opt", DENSE, "-o", "out.source"], "the format 'source' can be read, but not written"),
        (["tfg-opt", DENSE, "-t", "pack"], "-t/--target: invalid choice: 'pack'"),
        (["tfg-opt", DENSE, "-f", "pack"], "html, packed, count, source)"),
        (["tfg-run", DENSE, "-f", "pack"], "-f/--frontend: invalid choice: 'pack'"),
        (["tfg-diff", DENSE, DENSE, "-f", "pack"], "-f/--frontend: invalid choice: 'pack'"),
        (["tfg-reduce", DENSE, "-f", "pack", "-p", "tfg-cse"], "-f/--frontend: invalid choice: 'pack'"),
    ],
)
def test_an_unusable_format_is_a_usage_error(command, words, message):
    done = command(*words, check=False)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.parametrize("call", ["tfg.save(module, 'a.mlir.gz')", "tfg.to_bytes(module, 'count')"])
def test_python_finds_the_format_of_an_installed_plugin(call, tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tfg_dialect.plugins]\nmine = mine\n")
    (tmp_path / "mine.py").write_text(PLUGIN)
    program = f"import tfg_dialect as tfg; module = tfg.new_module(); {call}"
    run("python", "-c", program, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})


def test_a_reader_may_return_a_message():
    tfg.add_format("any", read=lambda _: tfg.to_graph_def(tfg.load(DENSE)))
    assert tfg.to_text(tfg.load(DENSE, "any", fetches="out")) == tfg.to_text(tfg.load(DENSE, fetches="out"))


def test_the_module_of_a_reader_is_verified():
    def read(_):
        module = tfg.load(DENSE, fetches="loss")
        tfg.Body(tfg.graph_of(module)).node("loss").detach()
        return module

    tfg.add_format("broken", read=read)
    with pytest.raises(tfg.TfgError, match="'loss"):
        tfg.load(DENSE, "broken")


def test_a_writer_may_change_its_module():
    def write(module):
        tfg.run_passes(module, "tfg-prune")
        return tfg.to_bytes(module)

    tfg.add_format("pruned", write=write)
    before = tfg.to_bytes(module := tfg.load(DENSE, fetches="logits"))
    assert len(tfg.to_bytes(module, "pruned")) < len(before)
    assert tfg.to_bytes(module) == before


def refuse(_):
    raise tfg.TfgError("it is too large")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda _: 1 / 0, r"of the format 'bad' failed: .*test_formats.py:\d+: ZeroDivisionError"),
        (lambda _: "text", "of the format 'bad' must return .*, not str"),
        (refuse, "file.bad: it is too large"),
    ],
)
def test_a_failing_reader_or_writer_is_named_and_harms_no_file(function, message, tmp_path):
    tfg.add_format("bad", read=function, write=function, suffixes=".bad")
    (path := tmp_path / "file.bad").write_text("old")
    with pytest.raises(tfg.TfgError, match=message):
        tfg.load(path)
    with pytest.raises(tfg.TfgError, match=message):
        tfg.save(tfg.new_module(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("pb", {}, "'pb' is a built-in format"),
        ("a b", {}, "must consist of letters"),
        ("new", {"write": None}, "needs a function"),
        ("new", {"suffixes": "new"}, "must be a dot and"),
        ("new", {"suffixes": [".new", ".ONNX"]}, "already selects the format 'onnx'"),
        ("new", {"suffixes": ".new.pb"}, "already selects the format 'pb'"),
        ("new", {"suffixes": ".first"}, "already selects the format 'first'"),
    ],
)
def test_a_bad_format_is_refused(name, options, message):
    tfg.add_format("first", write=tfg.to_bytes, suffixes=".first")
    before = dict(FORMATS)
    with pytest.raises(tfg.TfgError, match=message):
        tfg.add_format(name, **{"write": tfg.to_bytes, **options})
    assert before == FORMATS


def test_a_shorter_suffix_leaves_built_in_files_alone(tmp_path):
    tfg.add_format("plain", write=lambda _: b"plain", suffixes=".txt")
    tfg.save(tfg.load(DENSE), tmp_path / "graph.pb.txt")
    assert (tmp_path / "graph.pb.txt").read_text().startswith("node {")


def test_adding_a_format_again_replaces_it():
    for content in (b"old", b"new"):
        tfg.add_format("mine", write=lambda _, content=content: content, suffixes=".mine")
    assert tfg.to_bytes(tfg.new_module(), "mine") == b"new"
