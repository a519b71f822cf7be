"""Freezing from Python, and writing SavedModels, MetaGraphs and summaries."""

import os
import pty
import subprocess
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from support.checkpoint_writer import write_checkpoint
from support.commands import ROOT, TFG_OPT, run
from support.example_model import contents, edit, score
from support.programs import F32, define

import tfg_dialect as tfg
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import MetaGraphDef, SavedModel


@pytest.mark.parametrize(
    "passes", ["", "tfg-optimize", "tfg-freeze", "tfg-freeze{max-variable-bytes=4},tfg-optimize"]
)
def test_a_written_model_computes_the_same(model, tmp_path, passes):
    run(TFG_OPT, model, "-p", passes, "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == 3
    assert any((tmp_path / "new/variables").iterdir()) == (passes != "tfg-freeze")


def test_a_model_without_passes_keeps_all_its_parts(model, tmp_path):
    edit(model, lambda saved: saved.meta_graphs.add(meta_info_def={"tags": ["train"]}))
    tfg.save(tfg.parse(tfg.to_text(tfg.load(model))), f"{tmp_path}/new/")
    assert model_of(tfg.load(tmp_path / "new")).saved_model == model_of(tfg.load(model)).saved_model
    assert contents(tmp_path / "new/variables") == contents(model / "variables")


def test_fetches_become_the_signature_and_keep_the_saver(model, tmp_path):
    run(TFG_OPT, model, "--fetches", "MatMul", "-p", "tfg-prune", "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == 1


def test_a_frozen_graph_is_wrapped(tmp_path):
    run(
        TFG_OPT,
        ROOT / "examples/dense.pbtxt",
        "--fetches",
        "logits",
        "-t",
        "saved-model",
        "-o",
        tmp_path / "new",
    )
    signature = model_of(tfg.load(tmp_path / "new")).meta_graph.signature_def["serving_default"]
    assert ([dim.size for dim in signature.inputs["x"].tensor_shape.dim], list(signature.outputs)) == (
        [-1, 2],
        ["logits"],
    )
    assert score(tmp_path / "new") == 1


def test_a_meta_graph_finds_its_checkpoint(model, tmp_path):
    run(TFG_OPT, model, "-o", model / "variables/variables.meta")
    assert score(model / "variables/variables.meta") == 3
    write_checkpoint(tmp_path / "other", {"w": np.ones((3, 1), np.float32), "scale": np.ones(1, np.float32)})
    with pytest.raises(tfg.TfgError, match=r"'w' is float32 of shape \[2, 1\], but .* \[3, 1\]"):
        tfg.run_passes(tfg.load(model, checkpoint=tmp_path / "other.index"), "tfg-freeze")
    with pytest.raises(tfg.TfgError, match=r"did you mean '.*other'"):
        tfg.load(model, checkpoint=tmp_path)


def test_feed_shapes_and_signature_names_reach_the_signature(model, tmp_path):
    run(
        TFG_OPT, model, "--feeds", "x=8x2", "-p", "tfg-freeze{signature-names=true}", "-o", f"{tmp_path}/new/"
    )
    module = tfg.load(tmp_path / "new")
    (entry,) = tfg.interface_of(module).entries
    assert [(str(port.tensor), port.shape) for port in entry.feeds] == [("features", (8, 2))]
    assert entry.roots == ["score"]
    assert tfg.Body(tfg.graph_of(module)).node("features").attr("shape") == (8, 2)


def test_the_signature_must_be_clear(model):
    def rename(saved):
        signatures = saved.meta_graphs[0].signature_def
        for name in "ab":
            signatures[name].CopyFrom(signatures["serving_default"])
        del signatures["serving_default"]

    edit(model, rename)
    with pytest.raises(tfg.TfgError, match="with --signature: a, b"):
        score(model)


def test_too_large_a_result_is_foreseen(model):
    with (
        mock.patch("tfg_dialect.transforms.pipelines.freeze._MAX_GRAPH_BYTES", 10),
        mock.patch("tfg_dialect.model.checkpoint.Checkpoint.read", side_effect=AssertionError),
        pytest.raises(tfg.TfgError, match=r"such as 'w' \(8 bytes\).*max-variable-bytes"),
    ):
        score(model)


def test_the_output_may_be_the_input(model):
    (model / "notes.txt").write_text("mine")
    run(TFG_OPT, model, "-p", "tfg-optimize", "-o", model)
    assert (score(model), (model / "notes.txt").read_text()) == (3, "mine")


def test_a_terminal_is_told_the_result(model, tmp_path):
    reader, terminal = pty.openpty()
    command = [TFG_OPT, model, "-p", "tfg-freeze,tfg-optimize", "-o", tmp_path / "out.pb"]
    subprocess.run(command, stderr=terminal, check=True)
    assert b"0 functions -> 6 nodes, 0 functions" in os.read(reader, 4096)
    assert run(*command).stderr == ""


def test_a_meta_graph_without_signatures_keeps_its_outputs(model, tmp_path):
    edit(model, lambda saved: saved.meta_graphs[0].ClearField("signature_def"))
    run(TFG_OPT, model, "-p", "tfg-optimize", "-o", tmp_path / "small.meta")
    module = tfg.load(tmp_path / "small.meta")
    assert tfg.Body(tfg.graph_of(module)).find("y") is not None
    assert not model_of(module).meta_graph.signature_def


def test_a_lifted_graph_is_written_as_a_graph(model, tmp_path):
    run(TFG_OPT, model, "-p", "tfg-lift-graph-to-func,tfg-name-compress", "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == score(model)


def test_a_lifted_graph_can_be_frozen(model):
    module = tfg.load(model)
    define(module, "traced", [F32], lambda g, x: g.node("Neg", x).outputs[0])
    tfg.set_interface(module, replace(tfg.interface_of(module), functions=("traced",)))
    tfg.run_passes(module, "tfg-lift-graph-to-func,tfg-freeze,tfg-lower-func-to-graph")
    assert not tfg.functions_of(module)
    assert tfg.Interpreter(module).run({"x": np.array([[4, 0.5]], np.float32)})["score"].item() == 3


@pytest.mark.parametrize("differs", [True, False])
def test_a_variable_that_the_initializer_changes_is_not_frozen(model, differs):
    edit(
        model, lambda s: s.meta_graphs[0].collection_def["legacy_init_op"].node_list.value.append("w/Assign")
    )
    module = tfg.load(model)
    saved = Checkpoint(model / "variables/variables").read("w")
    tfg.Body(tfg.graph_of(module)).node("w/Assign").inputs[1].owner.set_attr("value", saved + differs)
    tfg.run_passes(module, "tfg-freeze")
    body = tfg.Body(tfg.graph_of(module))
    assert (body.find("w/Assign") is not None) == differs
    assert body.node("MatMul/ReadVariableOp").op_type == ("ReadVariableOp" if differs else "Identity")
    assert body.node("mul/ReadVariableOp").op_type == "Identity"


def test_a_saved_model_lacks_the_mark_that_its_loader_refuses():
    module = tfg.load(ROOT / "examples/functions.mlir")
    tfg.run_passes(module, "tfg-specialize")

    def has_mark(meta_graph):
        return any("_GrapplerSpecializedFunc" in f.attr for f in meta_graph.graph_def.library.function)

    assert has_mark(MetaGraphDef.FromString(tfg.to_bytes(module, "meta")))
    assert not has_mark(SavedModel.FromString(tfg.to_bytes(module, "saved-model")).meta_graphs[0])
