"""tfg-opt's exit status and messages."""

import os
import pty
import subprocess

import pytest
from support.commands import ROOT, TFG_OPT, run
from support.protos import float_node, message, placeholder

from tfg_dialect.proto.schemas import MetaGraphDef, SavedModel


def test_a_terminal_is_told_the_result(model, tmp_path):
    reader, terminal = pty.openpty()
    command = [TFG_OPT, model, "-p", "tfg-freeze,tfg-optimize", "-o", tmp_path / "out.pb"]
    subprocess.run(command, stderr=terminal, check=True)
    assert b"0 functions -> 6 nodes, 0 functions" in os.read(reader, 4096)
    assert "functions" not in run(*command).stderr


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
    done = run("tfg-opt", name, "-o", "out.pb", cwd=tmp_path, check=False)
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
        (["-p", "tfg-cse{"], 2, "expected an option such as name=value"),
        (["-t", "tflite"], 2, "invalid choice"),
        (["-t", "{"], 2, "invalid choice"),
        (["-o", "graph.xyz"], 2, "give one with -t"),
        (["-o", ""], 2, "the name is empty"),
        (["--elide-constants", "1", "-t", "pb"], 2, "TFG text only"),
    ],
)
def test_bad_calls(arguments, status, expected, tmp_path):
    done = run("tfg-opt", EXAMPLE, *arguments, cwd=tmp_path, check=False)
    assert (done.returncode, expected in done.stderr, "Traceback" in done.stderr) == (status, True, False)


def test_empty_flags_name_nothing():
    plain = run("tfg-opt", EXAMPLE, "-p", "tfg-prune").stdout
    assert (
        run("tfg-opt", EXAMPLE, "-p", "tfg-prune", "--feeds", "", "--fetches=", "--targets", "").stdout
        == plain
    )
    assert 'name("loss")' in plain


@pytest.mark.parametrize("newline", ["\r\n", "\r"], ids=["crlf", "cr"])
@pytest.mark.parametrize(("suffix", "comment"), [(".pbtxt", "#"), (".mlir", "//")])
def test_text_from_other_systems_reads_the_same(suffix, comment, newline, tmp_path):
    run("tfg-opt", EXAMPLE, "-o", clean := tmp_path / f"clean{suffix}")
    saved = tmp_path / f"SAVED{suffix.upper()}"
    saved.write_text(f"{comment} A model\n{clean.read_text()}", "utf-8-sig", newline=newline)
    assert run("tfg-opt", saved).stdout == run("tfg-opt", clean).stdout


def test_an_empty_file_gets_a_warning(tmp_path):
    (empty := tmp_path / "graph.pb").touch()
    assert "graph.pb: the file is empty" in run("tfg-opt", empty).stderr


def test_pass_help():
    assert "Merges nodes that compute the same value" in run("tfg-opt", "--list-passes").stdout
    assert "A fed node is never merged." in run("tfg-opt", "--help-pass", "tfg-cse").stdout


def test_a_binary_file_is_not_split(model):
    assert "a text format as input" in run("tfg-opt", model, "--split-input-file", check=False).stderr


@pytest.mark.parametrize(
    "call", ["tfg-reduce -p tfg-cze", "tfg-reduce --timeout=inf -- false", "tfg-run --max-steps=-1"]
)
def test_bad_calls_of_the_other_commands(call):
    command, *flags = call.split()
    assert run(command, EXAMPLE, *flags, check=False).returncode == 2
