"""What TensorFlow's loaders need of a written model. `tests/reference` loads the same models in them."""

import shutil
from pathlib import Path

import pytest
from support.commands import run
from support.example_model import contents, saved_model
from support.sketch import Sketch
from support.stored_models import MODELS, answer, assert_gives, rewritten

import tfg_dialect as tfg
from tfg_dialect.exporters.saved_model.meta_graph import to_meta_graph
from tfg_dialect.proto.schemas import MetaGraphDef
from tfg_dialect.transforms.infrastructure.registry import PASSES

# These need options, end the object graph, or leave no graph to write.
OTHER_PASSES = {"tfg-bind", "tfg-extract-function", "tfg-freeze", "tfg-lower-func-to-graph"}
OTHER_PASSES |= {"tfg-lower-to-stablehlo", "tfg-to-checked-form"}


def written(name, folder, *flags):
    run("tfg-opt", MODELS / name, *flags, "-o", f"{folder}/")
    return saved_model(folder).meta_graphs[0]


@pytest.mark.parametrize("name", ["without_saver", "keras_model", "captures", "functions_only"])
@pytest.mark.parametrize("flags", [[], ["-p", "tfg-optimize"]])
def test_the_object_graph_and_its_checkpoint_stay(name, flags, tmp_path):
    original = saved_model(MODELS / name).meta_graphs[0]
    assert written(name, tmp_path, *flags).object_graph_def == original.object_graph_def
    assert contents(tmp_path / "variables") == contents(MODELS / name / "variables")


def test_fetches_do_not_silently_end_the_only_source_of_values(tmp_path):
    done = run("tfg-opt", MODELS / "without_saver", "--fetches", "y", "-o", f"{tmp_path}/new/", check=False)
    assert "nothing would restore variable" in done.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "passes", [*sorted(PASSES.keys() - OTHER_PASSES), "tfg-dedupe-hoist-constant{max-size=999}"]
)
def test_a_captured_constant_stays_a_const(passes):
    original, meta_graph = (
        saved_model(MODELS / "captures").meta_graphs[0],
        to_meta_graph(rewritten("captures", passes)),
    )
    names = {saved.constant.operation for saved in original.object_graph_def.nodes} - {""}
    before, after = (
        {
            node.name: (node.op, node.attr["value"].tensor.tensor_content)
            for node in m.graph_def.node
            if node.name in names
        }
        for m in (original, meta_graph)
    )
    assert len(before) >= 2
    assert after == before


def test_a_function_keeps_the_tensors_that_a_custom_gradient_captures(tmp_path):
    meta_graph = written("captures", tmp_path, "-p", "tfg-optimize")
    nodes = {f.signature.name: {n.name for n in f.node_def} for f in meta_graph.graph_def.library.function}
    captured = [
        saved.captured_tensor for saved in meta_graph.object_graph_def.nodes if saved.captured_tensor.name
    ]
    assert captured
    assert all(tensor.name.split(":")[0] in nodes[tensor.concrete_function] for tensor in captured)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("local_variables", ["--signature", "serving_default"]),
        ("local_variables", ["--signature", "serving_default", "-p", "tfg-optimize"]),
        ("local_variables", ["--fetches", "y", "-p", "tfg-optimize"]),
        ("local_variables", ["-p", "tfg-freeze"]),
        ("with_table/model.meta", ["--fetches", "y", "-p", "tfg-freeze"]),
        ("with_table/model.meta", ["--fetches", "y", "-p", "tfg-optimize"]),
    ],
)
def test_tables_and_local_variables_get_an_init_op_that_every_loader_runs(name, flags, tmp_path):
    meta_graph = written(name, tmp_path, *flags)
    assert meta_graph.meta_info_def.tags == ["serve"]
    assert len(meta_graph.collection_def["saved_model_main_op"].node_list.value) == 1
    assert_gives(tfg.load(tmp_path), answer(name))


@pytest.mark.parametrize("passes", ["tfg-freeze", "tfg-optimize"])
def test_the_variables_of_a_metric_are_not_initialized(passes, tmp_path):
    meta_graph = written("with_table/model.meta", tmp_path, "--fetches", "y", "-p", passes)
    assert not [node.name for node in meta_graph.graph_def.node if node.name.startswith("mean/")]


def test_a_model_that_is_only_copied_gets_no_init_op(tmp_path):
    original = saved_model(MODELS / "local_variables").meta_graphs[0]
    assert written("local_variables", tmp_path).collection_def == original.collection_def


def test_without_a_saver_the_collection_of_variables_stays(tmp_path):
    meta_graph = written("default_saver", tmp_path, "--signature", "serving_default", "-p", "tfg-optimize")
    assert "variables" in meta_graph.collection_def
    assert_gives(tfg.load(tmp_path), answer("default_saver"))


def test_a_frozen_ragged_output_states_no_size_for_its_ragged_dimension(tmp_path):
    def sizes(meta_graph):
        spec = meta_graph.signature_def["ragged"].outputs["y"].composite_tensor.type_spec
        return [dim.size for dim in spec.type_state.tuple_value.values[0].tensor_shape_value.dim]

    assert sizes(saved_model(MODELS / "composite").meta_graphs[0]) == [-1, 2]
    assert sizes(written("composite", tmp_path, "--signature", "ragged", "-p", "tfg-freeze")) == [-1, -1]


def test_a_v1_checkpoint_in_a_saved_model(tmp_path):
    flags = ["--fetches", "y", "-o", f"{tmp_path}/new/"]
    assert "the C++ one does not" in run("tfg-opt", MODELS / "v1_format/model-7.meta", *flags).stderr
    assert_gives(tfg.load(tmp_path / "new"), answer("v1_format"))
    assert "several shards" in run("tfg-opt", MODELS / "v1_shards/model-7.meta", *flags, check=False).stderr


@pytest.mark.parametrize("fetch", ["text", "x"])
def test_a_file_that_stays_behind_is_named_if_the_graph_still_reads_it(fetch, tmp_path):
    g = Sketch()
    g.input("x")
    g.ReadFile(g.body.constant(b"words.txt", tfg.DType.STRING, name="path"), name="text")
    meta_graph = MetaGraphDef(graph_def=tfg.to_graph_def(g.module))
    meta_graph.collection_def["asset_filepaths"].node_list.value.append("path:0")
    (tmp_path / "model.meta").write_bytes(meta_graph.SerializeToString())
    flags = ["--fetches", fetch, "-p", "tfg-prune", "-o", f"{tmp_path}/new/"]
    assert ("'words.txt'" in run("tfg-opt", tmp_path / "model.meta", *flags).stderr) == (fetch == "text")


def test_no_file_is_open_or_mapped_when_its_folder_is_replaced(tmp_path, monkeypatch):
    folder, rename, in_use = shutil.copytree(MODELS / "without_saver", tmp_path / "model"), Path.rename, []

    def watched(source, target):
        descriptors = [str(link.resolve()) for link in Path("/proc/self/fd").iterdir()]
        lines = [*Path("/proc/self/maps").read_text().splitlines(), *descriptors]
        in_use.append([line for line in lines if str(folder) in line])
        return rename(source, target)

    module = rewritten(folder, "tfg-freeze")
    monkeypatch.setattr(Path, "rename", watched)
    tfg.save(module, folder)
    assert in_use
    assert not any(in_use)
    assert_gives(module, answer("without_saver"))
