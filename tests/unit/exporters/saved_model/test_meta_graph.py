"""What a written SavedModel or MetaGraph holds."""

import pytest
from support.commands import ROOT, run
from support.example_model import contents, edit, score
from support.meta_graphs import exported, with_initializers
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import MetaGraphDef, SavedModel


@pytest.mark.parametrize("fetch", ["x", "table"])
def test_a_table_that_loses_its_initializer_is_named(fetch, caplog):
    meta_graph = with_initializers(["legacy_init_op"])
    table = meta_graph.graph_def.node.add(name="table", op="HashTableV2")
    table.attr["key_dtype"].type, table.attr["value_dtype"].type = 7, 3
    tfg.run_passes(module := tfg.from_proto(meta_graph, fetches=[fetch]), "tfg-prune")
    exported(module)
    assert ("no loader will fill table 'table'" in caplog.text) == (fetch == "table")


@pytest.mark.parametrize(
    "passes", ["", "tfg-optimize", "tfg-freeze", "tfg-freeze{max-variable-bytes=4},tfg-optimize"]
)
def test_a_written_model_computes_the_same(model, tmp_path, passes):
    run("tfg-opt", model, "-p", passes, "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == 3
    assert any((tmp_path / "new/variables").iterdir()) == (passes != "tfg-freeze")


def test_a_model_without_passes_keeps_all_its_parts(model, tmp_path):
    edit(model, lambda saved: saved.meta_graphs.add(meta_info_def={"tags": ["train"]}))
    tfg.save(tfg.parse(tfg.to_text(tfg.load(model))), f"{tmp_path}/new/")
    assert model_of(tfg.load(tmp_path / "new")).saved_model == model_of(tfg.load(model)).saved_model
    assert contents(tmp_path / "new/variables") == contents(model / "variables")


def test_fetches_become_the_signature_and_keep_the_saver(model, tmp_path):
    run("tfg-opt", model, "--fetches", "MatMul", "-p", "tfg-prune", "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == 1


def test_a_frozen_graph_is_wrapped(tmp_path):
    run(
        "tfg-opt",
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


def test_a_meta_graph_without_signatures_keeps_its_outputs(model, tmp_path):
    edit(model, lambda saved: saved.meta_graphs[0].ClearField("signature_def"))
    run("tfg-opt", model, "-p", "tfg-optimize", "-o", tmp_path / "small.meta")
    module = tfg.load(tmp_path / "small.meta")
    assert tfg.Body(tfg.graph_of(module)).find("y") is not None
    assert not model_of(module).meta_graph.signature_def


def test_a_lifted_graph_is_written_as_a_graph(model, tmp_path):
    run("tfg-opt", model, "-p", "tfg-lift-graph-to-func,tfg-name-compress", "-o", f"{tmp_path}/new/")
    assert score(tmp_path / "new") == score(model)


def test_a_saved_model_lacks_the_mark_that_its_loader_refuses():
    module = tfg.load(ROOT / "examples/functions.mlir")
    tfg.run_passes(module, "tfg-specialize")

    def has_mark(meta_graph):
        return any("_GrapplerSpecializedFunc" in f.attr for f in meta_graph.graph_def.library.function)

    assert has_mark(MetaGraphDef.FromString(tfg.to_bytes(module, "meta")))
    assert not has_mark(SavedModel.FromString(tfg.to_bytes(module, "saved-model")).meta_graphs[0])


def test_a_new_batch_size_shows_in_the_signatures_outputs():
    g = Sketch()
    g.Neg(g.input("x", [32, 3]), name="y", _output_shapes=[tfg.ShapeAttr((32, 3))])
    tfg.choose_interface(g.module, fetches=["y"])
    meta_graph = exported(g.module)
    output = meta_graph.signature_def["serving_default"].outputs["y"]
    output.tensor_shape.Clear()
    for size in 32, 3:
        output.tensor_shape.dim.add(size=size)
    tfg.run_passes(module := tfg.from_proto(meta_graph, feeds=["x=5x3"]), "tfg-prune")
    output = exported(module).signature_def["serving_default"].outputs["y"]
    assert [dim.size for dim in output.tensor_shape.dim] == [5, 3]
