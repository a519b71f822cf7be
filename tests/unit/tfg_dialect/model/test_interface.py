"""A model's interface holds what TensorFlow's loaders would use."""

import pytest
from support.meta_graphs import INIT, KEPT, exported, pruned, with_initializers
from support.protos import message, placeholder

import tfg_dialect as tfg
from tfg_dialect import Role
from tfg_dialect.proto.schemas import message_class


def test_all_that_a_model_names_is_kept(two_meta_graphs):
    module = tfg.parse(tfg.to_text(tfg.load(two_meta_graphs)))
    interface = tfg.interface_of(module)
    (serving,) = [entry for entry in interface.entries if entry.name == "serving_default"]
    assert serving.role == Role.SIGNATURE
    assert serving.feeds == (tfg.Port(tfg.TensorId("x"), "in", tfg.DType.FLOAT32, (None,)),)
    assert interface.functions == ("traced",)
    assert pruned(module) == ["x", *KEPT]


def test_a_signature_keeps_the_saver_and_initializers(two_meta_graphs):
    module = tfg.load(two_meta_graphs / "saved_model.pb")
    tfg.choose_interface(module, signature="score")
    assert pruned(module) == ["x", "score", "init", "restore", "constant"]
    with pytest.raises(tfg.TfgError, match="no signature 'other'; the model has score"):
        tfg.choose_interface(module, signature="other")


def test_fetches_replace_the_models_interface(two_meta_graphs):
    module = tfg.load(two_meta_graphs)
    tfg.choose_interface(module, fetches=["dead"])
    assert pruned(module) == ["x", "dead"]


PLACES = [INIT, "saved_model_main_op", "legacy_init_op", "table_initializer"]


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
