"""Replacing feeds with placeholders from Python."""

from support.protos import float_node, message, placeholder

import tfg_dialect as tfg
from tfg_dialect import TensorId

GRAPH = placeholder("x") + float_node("y", "Neg", "x")


def test_the_remapping_is_returned():
    module = tfg.from_proto(
        message(GRAPH + 'node { name: "aot_feed_0/y" op: "NoOp" }'), feeds=["y"], fetches=["y"]
    )
    assert tfg.insert_feed_placeholders(module) == {TensorId("y"): "aot_feed_0/y_1"}
    assert tfg.interface_of(module).node_names == {"aot_feed_0/y_1"}
