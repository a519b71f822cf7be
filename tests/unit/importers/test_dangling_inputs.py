"""Inputs that name a node or an output that does not exist."""

import pytest
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg


@pytest.mark.parametrize("gap", ["gone", "^gone", "x:4"])
def test_a_missing_input_matters_only_if_it_is_needed(gap):
    inputs = ["x", gap] if gap.startswith("^") else [gap]
    graph_def = message(
        placeholder("x") + float_node("broken", "Neg", *inputs) + float_node("y", "Neg", "broken")
    )
    module = tfg.from_proto(graph_def, feeds=["broken"], fetches=["y"])
    tfg.run_passes(module, "tfg-prune")
    assert [(node.name, node.op) for node in tfg.to_graph_def(module).node] == [
        ("broken", "Placeholder"),
        ("y", "Neg"),
    ]
    for interface in ({}, {"feeds": ["x"], "fetches": ["y"]}):
        with pytest.raises(tfg.TfgError, match=r"node 'broken' \(Neg\): input"):
            tfg.from_proto(graph_def, **interface)
