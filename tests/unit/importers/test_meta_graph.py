"""Choosing a MetaGraph, and keeping the parts of a model that are not its graph."""

import pytest
from support.meta_graphs import pruned

import tfg_dialect as tfg
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import SavedModel


def test_the_other_parts_survive_text(two_meta_graphs):
    model = model_of(tfg.parse(tfg.to_text(tfg.load(two_meta_graphs))))
    original = SavedModel.FromString((two_meta_graphs / "saved_model.pb").read_bytes())
    original.meta_graphs[1].ClearField("graph_def")
    assert (model.saved_model, model.index) == (original, 1)
    assert model.checkpoint == two_meta_graphs / "variables" / "variables"


def test_tags(two_meta_graphs):
    assert pruned(tfg.load(two_meta_graphs, tags=["gpu", "train"])) == ["t"]
    with pytest.raises(tfg.TfgError, match="choose with --tags: 'gpu,train' or 'serve'"):
        tfg.load(two_meta_graphs, tags=["train"])
