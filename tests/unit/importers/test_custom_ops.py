"""Signatures of custom ops come from the model or from a file."""

import pytest
from support.meta_graphs import CUSTOM_OP
from support.protos import message, placeholder

import tfg_dialect as tfg
from tfg_dialect.proto.schemas import OpList


def test_a_model_carries_its_custom_ops(two_meta_graphs):
    halves = tfg.Body(tfg.graph_of(tfg.parse(tfg.to_text(tfg.load(two_meta_graphs))))).node("halves")
    assert halves.result("high") is halves.outputs[1]


@pytest.mark.parametrize("name", ["ops.pbtxt", "ops.pb"])
def test_op_list_file(name, tmp_path):
    (tmp_path / "ops.pbtxt").write_text(CUSTOM_OP)
    (tmp_path / "ops.pb").write_bytes(message(CUSTOM_OP, OpList).SerializeToString())
    graph_def = message(placeholder("x") + 'node { name: "halves" op: "Halves" input: "x" }')
    halves = tfg.graph_of(tfg.from_proto(graph_def, op_lists=[tmp_path / name])).nodes[1]
    assert [tfg.dtype_of(output) for output in halves.outputs] == [tfg.DType.INT32] * 2
