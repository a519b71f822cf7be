"""tfg-opt's exit status and messages, and what it does to files."""

import os

import pytest
from support.commands import ROOT, TFG_OPT, run
from support.protos import float_node, message, placeholder

from tfg_dialect.api.pipeline import parse_passes
from tfg_dialect.proto.schemas import MetaGraphDef, SavedModel

EXAMPLE = ROOT / "examples" / "dense.pbtxt"
GRAPH = message(EXAMPLE.read_text())
META_GRAPH = MetaGraphDef(graph_def=GRAPH, meta_info_def={"tags": ["serve"]})
FUNCTION = (
    'library {{ function {{ signature {{ name: "f" input_arg {{ name: "arg" type: DT_FLOAT }} }} {} }} }}'
)


def in_function(*nodes):
    return FUNCTION.format(" ".join(nodes).replace("node {", "node_def {"))


BAD_INPUTS = {
    "cut.pb": (GRAPH.SerializeToString()[:-9], "cut short"),
    "meta.pb": (META_GRAPH.SerializeToString(), "a binary MetaGraphDef, not a binary GraphDef; use -f meta"),
    "model.pb": (SavedModel(meta_graphs=[META_GRAPH]).SerializeToString(), "use -f saved-model"),
    "graph.meta": (GRAPH.SerializeToString(), "use -f pb"),
    "text.pb": (EXAMPLE.read_bytes(), "use -f pbtxt"),
    "onnx.pb": (b"\x08\x07\x3a\x02\x12\x00", "another kind of message"),
    "pointer.pb": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "utf16.pbtxt": (EXAMPLE.read_text().encode("utf-16"), "line 1 is not UTF-8"),
    "syntax.pbtxt": ('node {\n  nmae: "x" }', "2:3"),
    "deep.pbtxt": ("node { experimental_type {" + " args {" * 5000, "too deep"),
    "syntax.mlir": ("\ntfg.graph {}", "syntax.mlir:2:11: expected #tf_type.version"),
    "deep.mlir": ("module { " * 5000, "nested too deeply"),
    "missing.pbtxt": (placeholder("input") + float_node("n", "Neg", "inptu"), "did you mean 'input'?"),
    "twice.pbtxt": (placeholder("x") * 2, "two nodes are named 'x'"),
    "range.pbtxt": (
        placeholder("x") + float_node("n", "Neg", "x:1"),
        "node 'n' (Neg): input 'x:1' is out of range",
    ),
    "argument.pbtxt": (
        in_function(float_node("n", "Neg", "args")),
        "function 'f': node 'n' (Neg): input 'args'",
    ),
    "position.pbtxt": (
        in_function(float_node("a", "Neg", "arg"), float_node("b", "Neg", "a:y:1")),
        "has 1 tensors, so no position 1",
    ),
    "list.pbtxt": (
        'node { name: "n" op: "Unpack" attr { key: "num" value { i: 9999999999 } } }',
        "a list holds",
    ),
    "graph.xyz": (b"", "give one with -f"),
}


@pytest.mark.parametrize("name", BAD_INPUTS)
def test_bad_input_is_named_and_loses_nothing(name, tmp_path):
    content, expected = BAD_INPUTS[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (tmp_path / "out.pb").write_text("earlier result")
    done = run(TFG_OPT, name, "-o", "out.pb", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith(f"tfg-opt: error: {name}")
    assert expected in done.stderr
    assert (tmp_path / "out.pb").read_text() == "earlier result"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        (["--fetches", "logit"], 1, "did you mean 'logits'"),
        (["--fetches", "out:1"], 1, "has 1 outputs"),
        (["-o", "no/such/folder.pb"], 1, "cannot write it"),
        (["-p", "tfg-purne"], 2, "did you mean 'tfg-prune'"),
        (["-p", "tfg-cse{fast=true}"], 2, "fast"),
        (["-p", "tfg-cse,tfg-inline{max-nodes=x}"], 2, "error: tfg-inline: "),
        (["-p", "tfg-cse{"], 2, "Expected argument name"),
        (["-t", "onnx"], 2, "invalid choice"),
        (["-t", "{"], 2, "invalid choice"),
        (["-o", "graph.xyz"], 2, "give one with -t"),
        (["-o", ""], 2, "the name is empty"),
        (["--elide-constants", "1", "-t", "pb"], 2, "TFG text only"),
    ],
)
def test_bad_calls(arguments, status, expected, tmp_path):
    done = run(TFG_OPT, EXAMPLE, *arguments, cwd=tmp_path, check=False)
    assert (done.returncode, expected in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_empty_flags_name_nothing():
    plain = run(TFG_OPT, EXAMPLE, "-p", "tfg-prune").stdout
    assert (
        run(TFG_OPT, EXAMPLE, "-p", "tfg-prune", "--feeds", "", "--fetches=", "--targets", "").stdout == plain
    )
    assert 'name("loss")' in plain


@pytest.mark.parametrize("newline", ["\r\n", "\r"], ids=["crlf", "cr"])
@pytest.mark.parametrize(("suffix", "comment"), [(".pbtxt", "#"), (".mlir", "//")])
def test_text_from_other_systems_reads_the_same(suffix, comment, newline, tmp_path):
    run(TFG_OPT, EXAMPLE, "-o", clean := tmp_path / f"clean{suffix}")
    saved = tmp_path / f"SAVED{suffix.upper()}"
    saved.write_text(f"{comment} A model\n{clean.read_text()}", "utf-8-sig", newline=newline)
    assert run(TFG_OPT, saved).stdout == run(TFG_OPT, clean).stdout


def test_an_empty_file_gets_a_warning(tmp_path):
    (empty := tmp_path / "graph.pb").touch()
    assert "graph.pb: the file is empty" in run(TFG_OPT, empty).stderr


def test_output_is_deterministic_and_may_replace_the_input(tmp_path):
    path, contents = tmp_path / "graph.pb", set()
    path.write_bytes(GRAPH.SerializeToString())
    path.chmod(0o640)
    for seed in "123":
        run(TFG_OPT, path, "-p", "tfg-cse,tfg-add-default-attrs", "-o", path, env={"PYTHONHASHSEED": seed})
        contents.add(path.read_bytes())
    assert len(contents) == 1
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_disk_is_an_error():
    done = run(TFG_OPT, EXAMPLE, "-t", "pb", "-o", "/dev/full", check=False)
    assert (done.returncode, done.stderr) == (
        1,
        "tfg-opt: error: /dev/full: cannot write it: No space left on device\n",
    )


def test_pass_help():
    assert "Merges nodes that compute the same." in run(TFG_OPT, "--list-passes").stdout
    assert "A fed node is never merged." in run(TFG_OPT, "--help-pass", "tfg-cse").stdout


@pytest.mark.parametrize(
    ("given", "value"),
    [("-1e-3", "-0.001"), ("1e+3", "1000.0"), ("-2E1,-1e-1", "[-20.0, -0.1]"), ('"a=-1e-3 b"', "a=-1e-3 b")],
)
def test_options_take_numbers_with_exponents(given, value):
    assert parse_passes(f"tfg-bind{{x={given}}}")[0].values == (f"x={value}",)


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
    done = run("sh", "-c", f'tfg-opt "$0" {rest}', EXAMPLE, cwd=tmp_path, check=False)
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


def test_a_binary_file_is_not_split(model):
    assert "a text format as input" in run(TFG_OPT, model, "--split-input-file", check=False).stderr


@pytest.mark.parametrize(
    "call", ["tfg-reduce -p tfg-cze", "tfg-reduce --timeout=inf -- false", "tfg-run --max-steps=-1"]
)
def test_bad_calls_of_the_other_commands(call):
    command, *flags = call.split()
    assert run(command, EXAMPLE, *flags, check=False).returncode == 2
