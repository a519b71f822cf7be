"""A model is read as TensorFlow's loaders read it."""

import numpy as np
import pytest
from support.checkpoint_writer import write_checkpoint
from support.example_model import edit, saved_model, score
from support.protos import message, placeholder

import tfg_dialect as tfg
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.proto.schemas import MetaGraphDef, message_class

INIT = "__saved_model_init_op"
PLACES = [INIT, "saved_model_main_op", "legacy_init_op", "table_initializer"]


def with_initializers(places):
    meta_graph = MetaGraphDef(graph_def=message(placeholder("x")))
    meta_graph.signature_def["serving_default"].outputs["x"].name = "x:0"
    for place in places:
        name = meta_graph.graph_def.node.add(name=f"run{place}", op="NoOp").name
        if place == INIT:
            meta_graph.signature_def[INIT].outputs[INIT].name = name
        else:
            meta_graph.collection_def[place].node_list.value.append(name)
    return meta_graph


def exported(module):
    return MetaGraphDef.FromString(tfg.to_bytes(module, "meta"))


@pytest.mark.parametrize("first", range(len(PLACES)))
def test_only_the_first_initializer_runs_and_all_are_kept(first):
    module = tfg.from_proto(meta_graph := with_initializers(PLACES[first:]))
    (entry,) = [e for e in tfg.interface_of(module).entries if e.role == tfg.Role.INITIALIZER]
    assert entry.targets == (f"run{PLACES[first]}",)
    tfg.run_passes(module, "tfg-prune")
    assert exported(module) == meta_graph


def test_fetches_leave_the_initializer_while_its_node_is_there():
    module = tfg.from_proto(with_initializers(["legacy_init_op"]), fetches=["x"])
    assert list(exported(module).collection_def) == ["legacy_init_op"]
    tfg.run_passes(module, "tfg-prune")
    assert not exported(module).collection_def


def test_the_list_of_assets_hides_the_collection():
    meta_graph = with_initializers([INIT])
    meta_graph.graph_def.MergeFrom(message(placeholder("new") + placeholder("old")))
    meta_graph.asset_file_def.add(filename="new", tensor_info={"name": "new:0"})
    old = message_class("tensorflow.AssetFileDef")(filename="old", tensor_info={"name": "old:0"})
    meta_graph.collection_def["saved_model_assets"].any_list.value.add().Pack(old)
    (entry,) = [e for e in tfg.interface_of(tfg.from_proto(meta_graph)).entries if e.name == "initializer"]
    assert [feed.tensor.node for feed in entry.feeds] == ["new"]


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


@pytest.mark.parametrize(
    ("versions", "warns"),
    [
        ("min_consumer: 2475", True),
        ("bad_consumers: 2474", True),
        ("producer: 9999 min_consumer: 2474", False),
    ],
)
def test_a_graph_for_a_newer_reader_opens_with_a_warning(versions, warns, caplog):
    graph_def = message(f"{placeholder('x')} versions {{ {versions} }}")
    assert tfg.to_graph_def(tfg.from_proto(graph_def)) == graph_def
    assert ("rules out readers" in caplog.text) == warns


@pytest.mark.parametrize("is_newer", [False, True])
def test_text_says_when_it_leaves_out_fields(is_newer, caplog):
    graph_def = message('node { name: "n" op: "A" attr { key: "a" value { list { f: nan } } } }')
    graph_def.node[0].attr["a"].MergeFromString(b"\xf8\x07\x05" * is_newer)
    tfg.to_bytes(tfg.from_proto(graph_def), "pbtxt")
    assert ("are left out" in caplog.text) == is_newer


@pytest.mark.parametrize("fetch", ["x", "table"])
def test_a_table_that_loses_its_initializer_is_named(fetch, caplog):
    meta_graph = with_initializers(["legacy_init_op"])
    types = {"key_dtype": {"type": 7}, "value_dtype": {"type": 3}}
    meta_graph.graph_def.node.add(name="table", op="HashTableV2", attr=types)
    tfg.run_passes(module := tfg.from_proto(meta_graph, fetches=[fetch]), "tfg-prune")
    exported(module)
    assert ("no loader will fill table 'table'" in caplog.text) == (fetch == "table")


def test_a_function_from_before_version_12_is_refused_as_such():
    graph_def = message('library { function { signature { name: "f" output_arg { name: "y" type: 1 } } } }')
    graph_def.library.function[0].MergeFromString(b"\x12\x03\x0a\x01y")
    with pytest.raises(tfg.TfgError, match=r"function 'f'.*before GraphDef version 12"):
        tfg.from_proto(graph_def)
