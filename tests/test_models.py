"""MetaGraphs and SavedModels: their interface, their other parts, and custom ops."""

import pytest
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg
from tfg_dialect import Role
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import MetaGraphDef, OpList, SavedModel

CUSTOM_OP = 'op { name: "Halves" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "low" type: DT_INT32 } output_arg { name: "high" type: DT_INT32 } }'  # noqa: E501
KEPT = ["serve", "score", "init", "restore", "snapshot", "constant"]


@pytest.fixture
def folder(tmp_path):
    meta_graph = message(
        f"""
        meta_info_def {{ tags: "serve" stripped_op_list {{ {CUSTOM_OP} }} }}
        graph_def {{
          {placeholder("x")} {" ".join(float_node(name, "Neg", "x") for name in [*KEPT, "dead"])}
          node {{ name: "halves" op: "Halves" input: "x" }}
          library {{ function {{ signature {{ name: "traced" }} }} }}
        }}
        saver_def {{ restore_op_name: "restore" }}
        signature_def {{ key: "serving_default" value {{
          inputs {{ key: "in" value {{ name: "x:0" dtype: DT_FLOAT tensor_shape {{ dim {{ size: -1 }} }} }} }}
          outputs {{ key: "out" value {{ name: "serve:0" }} }} }} }}
        signature_def {{ key: "score" value {{ outputs {{ key: "out" value {{ name: "score:0" }} }} }} }}
        signature_def {{ key: "__saved_model_init_op" value {{ outputs {{ key: "op" value {{ name: "init" }} }} }} }}
        collection_def {{ key: "variables" value {{ bytes_list {{ value: "\\032\\012snapshot:0" }} }} }}
        object_graph_def {{
          nodes {{ constant {{ operation: "constant" }} }} concrete_functions {{ key: "traced" value {{}} }} }}
        """,
        MetaGraphDef,
    )
    other = message(
        f'meta_info_def {{ tags: ["train", "gpu"] }} graph_def {{ {placeholder("t")} }}', MetaGraphDef
    )
    (tmp_path / "saved_model.pb").write_bytes(SavedModel(meta_graphs=[other, meta_graph]).SerializeToString())
    (tmp_path / "variables").mkdir()
    return tmp_path


def pruned(module):
    tfg.run_passes(module, "tfg-prune")
    return [node.node_name for node in tfg.graph_of(module).nodes]


def test_all_that_a_model_names_is_kept(folder):
    module = tfg.parse(tfg.to_text(tfg.load(folder)))
    interface = tfg.interface_of(module)
    (serving,) = [entry for entry in interface.entries if entry.name == "serving_default"]
    assert serving.role == Role.SIGNATURE
    assert serving.feeds == (tfg.Port(tfg.TensorId("x"), "in", tfg.DType.FLOAT32, (None,)),)
    assert interface.functions == ("traced",)
    assert pruned(module) == ["x", *KEPT]


def test_a_signature_keeps_the_saver_and_initializers(folder):
    module = tfg.load(folder / "saved_model.pb")
    tfg.choose_interface(module, signature="score")
    assert pruned(module) == ["x", "score", "init", "restore", "constant"]
    with pytest.raises(tfg.TfgError, match="no signature 'other'; the model has score"):
        tfg.choose_interface(module, signature="other")


def test_fetches_replace_the_models_interface(folder):
    module = tfg.load(folder)
    tfg.choose_interface(module, fetches=["dead"])
    assert pruned(module) == ["x", "dead"]


def test_the_other_parts_survive_text(folder):
    model = model_of(tfg.parse(tfg.to_text(tfg.load(folder))))
    original = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    original.meta_graphs[1].ClearField("graph_def")
    assert (model.saved_model, model.index) == (original, 1)
    assert model.checkpoint == folder / "variables" / "variables"


def test_tags(folder):
    assert pruned(tfg.load(folder, tags=["gpu", "train"])) == ["t"]
    with pytest.raises(tfg.TfgError, match="choose with --tags: 'gpu,train' or 'serve'"):
        tfg.load(folder, tags=["train"])


def test_a_model_carries_its_custom_ops(folder):
    halves = tfg.Body(tfg.graph_of(tfg.parse(tfg.to_text(tfg.load(folder))))).node("halves")
    assert halves.result("high") is halves.outputs[1]


@pytest.mark.parametrize("name", ["ops.pbtxt", "ops.pb"])
def test_op_list_file(name, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(CUSTOM_OP)
    (tmp_path / "ops.pb").write_bytes(message(CUSTOM_OP, OpList).SerializeToString())
    graph_def = message(placeholder("x") + 'node { name: "halves" op: "Halves" input: "x" }')
    halves = tfg.graph_of(tfg.from_proto(graph_def, op_lists=[tmp_path / name])).nodes[1]
    assert [tfg.dtype_of(output) for output in halves.outputs] == [tfg.DType.INT32] * 2
