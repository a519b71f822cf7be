"""How much constant folding may grow a graph."""

import numpy as np
from support.flow_graphs import F32, graph

import tfg_dialect as tfg


def test_weights_fold_but_are_not_duplicated():
    body, _ = graph()
    own, shared = (body.constant(np.arange(90000.0).reshape(300, 300), F32) for _ in range(2))
    for name, weights in [("own", own), ("shared", shared), ("again", shared)]:
        body.add("Neg", [body.add("Identity", [weights])], name=name)
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert sorted(node.op_type for node in body.nodes) == ["Const", "Const", "Neg", "Neg", "Placeholder"]


def test_many_small_folds_share_one_limit():
    body, _ = graph()
    for start in range(100):
        body.add("Range", [body.constant(number) for number in (start, 10000, 1)])
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert 400_000 < len(tfg.to_bytes(body.module)) < 600_000


def test_weights_fold_even_if_something_waits_for_them():
    body, _ = graph()
    weights = body.constant(np.arange(90000.0), F32, name="weights")
    body.add("NoOp", name="wait", controls=[weights.control])
    body.add("Neg", [weights], name="out")
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert [node.node_name for node in body.nodes if node.op_type == "Const"] == ["out"]
    assert tfg.to_node_def(body.node("wait")).input == ["^weights"]
