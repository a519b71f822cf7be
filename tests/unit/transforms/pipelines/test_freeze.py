"""tfg-freeze on the example SavedModel."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from support.checkpoint_writer import write_checkpoint
from support.commands import run
from support.example_model import edit, saved_model, score
from support.programs import F32, define

import tfg_dialect as tfg
from tfg_dialect.model.checkpoint import Checkpoint


def test_sparse_and_composite_tensors_follow_their_new_names(model, tmp_path):
    def compose(saved):
        signature = saved.meta_graphs[0].signature_def["serving_default"]
        signature.inputs["features"].composite_tensor.components.add(name="x:0")
        sparse = signature.outputs["score"].coo_sparse
        sparse.values_tensor_name, sparse.indices_tensor_name = "y:0", "add:0"
        sparse.dense_shape_tensor_name = "mul:0"

    edit(model, compose)
    module = tfg.load(model)
    tfg.run_passes(module, "tfg-freeze{signature-names=true},tfg-optimize")
    tfg.save(module, f"{tmp_path}/new/")
    signature = saved_model(tmp_path / "new").meta_graphs[0].signature_def["serving_default"]
    assert signature.inputs["features"].composite_tensor.components[0].name == "features/0:0"
    assert signature.outputs["score"].coo_sparse.indices_tensor_name == "score/indices:0"


def restoring_through(model, op_type, *constants):
    """The example, with one more node between the checkpoint and the variable `w`."""
    body = tfg.Body(tfg.graph_of(module := tfg.load(model)))
    assign = body.node("save/AssignVariableOp_1")
    assign.operands[1] = body.add(op_type, [assign.inputs[1], *map(body.constant, constants)]).results[0]
    tfg.save(module, model)
    return model


def test_a_saver_may_reshape(model):
    saved = Checkpoint(prefix := model / "variables/variables")
    write_checkpoint(prefix, {"w": saved.read("w").ravel().copy(), "scale": saved.read("scale").copy()})
    assert score(restoring_through(model, "Reshape", np.array([2, 1], np.int32))) == 3
    with pytest.raises(tfg.TfgError, match=r"cannot reshape the checkpoint's 'w' from \[2\] to \[3\]"):
        score(restoring_through(model, "Reshape", np.array([3], np.int32)))


def test_a_value_that_the_saver_computes_is_not_taken_by_name(model):
    with pytest.raises(tfg.TfgError, match="variable 'w' cannot be frozen: the saver computes"):
        score(restoring_through(model, "Neg"))


def test_a_meta_graph_finds_its_checkpoint(model, tmp_path):
    run("tfg-opt", model, "-o", model / "variables/variables.meta")
    assert score(model / "variables/variables.meta") == 3
    write_checkpoint(tmp_path / "other", {"w": np.ones((3, 1), np.float32), "scale": np.ones(1, np.float32)})
    with pytest.raises(tfg.TfgError, match=r"'w' is float32 of shape \[2, 1\], but .* \[3, 1\]"):
        tfg.run_passes(tfg.load(model, checkpoint=tmp_path / "other.index"), "tfg-freeze")
    with pytest.raises(tfg.TfgError, match=r"did you mean '.*other'"):
        tfg.load(model, checkpoint=tmp_path)


def test_feed_shapes_and_signature_names_reach_the_signature(model, tmp_path):
    run(
        "tfg-opt",
        model,
        "--feeds",
        "x=8x2",
        "-p",
        "tfg-freeze{signature-names=true}",
        "-o",
        f"{tmp_path}/new/",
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
        mock.patch("tfg_dialect.transforms.rewriting.freezing.variables._MAX_GRAPH_BYTES", 10),
        mock.patch("tfg_dialect.model.checkpoint.Checkpoint.read", side_effect=AssertionError),
        pytest.raises(tfg.TfgError, match=r"such as 'w' \(8 bytes\).*max-variable-bytes"),
    ):
        score(model)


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
