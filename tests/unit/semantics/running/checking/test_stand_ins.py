"""Graphs with random ops, ops without a kernel and uninitialized variables are still compared."""

import numpy as np
import pytest
from support.flow_graphs import add_function
from support.planted import planted, rewriting
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.rules import op, x

F32 = tfg.DType.FLOAT32
DROP_ABS = rewriting(op.Abs(x), lambda x: x)


def noise(body, name):
    return body.add("RandomStandardNormal", [body.constant([8])], {"dtype": F32}, name=name)


def two_draws():
    g = Sketch()
    g.Abs(g.Sub(noise(g.body, "a"), g.Identity(noise(g.body, "b"))), name="out")
    return g.module


def test_what_follows_a_random_op_is_compared():
    report = tfg.check_passes(two_draws(), "tfg-optimize", strict=True)
    assert (report.checked, report.stand_ins) == (["out:0"], ["RandomStandardNormal"])
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(two_draws(), [DROP_ABS])


def test_merging_two_random_ops_is_a_change():
    def merge(body):
        body.forward(body.node("b"), body.node("a").outputs)

    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(two_draws(), [planted(merge)])


def test_renaming_them_is_not():
    def rename(body):
        body.rename(body.node("a"), "other")

    assert tfg.check_passes(two_draws(), [planted(rename)], strict=True).checked == ["out:0"]
    with pytest.raises(tfg.ResultChanged, match=r"^merge"):

        def merge(body):
            body.forward(body.node("b"), body.node("other").outputs)

        tfg.check_passes(two_draws(), [planted(rename), planted(merge)])


def test_two_calls_of_a_random_function_draw_alike_once_inlined():
    g = Sketch()
    add_function(g.module, "noisy", lambda f, a: f.add("AddV2", [a, noise(f, "draw")]))
    value = g.input("x", (8,))
    g.Sub(g.noisy(value), g.noisy(value), name="out")
    assert tfg.check_passes(g.module, "tfg-inline,tfg-optimize", strict=True).checked == ["out:0"]


CUSTOM = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "a" op: "%s" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "copy" op: "Identity" input: "a" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "custom" op: "Mystery" input: "copy" }
node { name: "b" op: "Neg" input: "custom" attr { key: "T" value { type: DT_FLOAT } } }
node { name: "out" op: "%s" input: "b" attr { key: "T" value { type: DT_FLOAT } } }
"""
CUSTOM_IN_FUNCTION = """
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
node { name: "out" op: "f" input: "x" }
library { function {
  signature { name: "f" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT } }
  node_def { name: "a" op: "%s" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
  node_def { name: "custom" op: "Mystery" input: "a:y:0" }
  node_def { name: "d" op: "Sub" input: ["custom:low:0", "custom:high:0"] attr { key: "T" value { type: DT_FLOAT } } }
  node_def { name: "b" op: "%s" input: "d:z:0" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "y" value: "b:y:0" }
} }
"""


@pytest.fixture(params=[CUSTOM, CUSTOM_IN_FUNCTION], ids=["graph", "function"])
def around_a_custom_op(request, tmp_path):
    def load(before, after):
        (path := tmp_path / "custom.pbtxt").write_text(request.param % (before, after))
        return tfg.load(path)

    return load


def test_the_rest_is_compared_around_an_op_without_a_kernel(around_a_custom_op):
    report = tfg.check_passes(around_a_custom_op("Abs", "Abs"), "tfg-optimize", strict=True)
    assert (report.checked, report.stand_ins) == (["out:0"], ["Mystery"])
    with pytest.raises(tfg.ResultChanged, match=r"changed input 0 of node 'custom' \(Mystery\)"):
        tfg.check_passes(around_a_custom_op("Abs", "Neg"), [DROP_ABS])
    with pytest.raises(tfg.ResultChanged, match="changed 'out:0'"):
        tfg.check_passes(around_a_custom_op("Neg", "Abs"), [DROP_ABS])


def test_replacing_such_an_op_is_unchecked_and_no_change(tmp_path):
    def lower(body):
        body.forward(body.node("custom"), body.node("custom").inputs)

    (path := tmp_path / "custom.pbtxt").write_text(CUSTOM % ("Neg", "Neg"))
    report = tfg.check_passes(tfg.load(path), [planted(lower)])
    assert "node 'custom' (Mystery) has no kernel" in report.unchecked["out:0"]


def tf1_variables():
    """`second` is initialized from `first`, and `third` not at all."""
    g = Sketch()
    first, second, third = (g.VariableV2(shape=(8,), dtype=F32, name=n) for n in ("first", "second", "third"))
    g.Assign(second, g.Neg(first), name="second/Assign")
    g.Assign(first, g.Exp(noise(g.body, "draw")), name="first/Assign")
    g.Mul(g.Abs(g.Identity(second)), third, name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    return g.module


def test_the_initializers_of_a_tf1_graph_run_and_outlast_pruning():
    assert tfg.check_passes(tf1_variables(), "tfg-prune,tfg-optimize", strict=True).checked == ["out:0"]
    # Only the initializer makes `second` negative.
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(tf1_variables(), ["tfg-prune", DROP_ABS])


def test_a_lost_write_to_a_table_is_a_change():
    def drop_insert(body):
        body.node("out").operands = body.node("out").inputs

    g = Sketch()
    table = g.MutableHashTableV2(key_dtype=tfg.DType.INT64, value_dtype=F32, name="t")
    insert = g.LookupTableInsertV2(table, g.body.constant(np.array([1], np.int64)), g.input("x", (1,)))
    g.Identity(g.body.constant(0.0), name="out", after=[insert])
    with pytest.raises(tfg.ResultChanged, match="no longer written"):
        tfg.check_passes(g.module, [planted(drop_insert)])


def test_merging_is_not_hidden_by_a_new_name():
    def merge_and_rename(body):
        body.forward(body.node("b"), body.node("a").outputs)
        body.rename(body.node("a"), "other")

    assert (
        "how many numbers are drawn"
        in tfg.check_passes(two_draws(), [planted(merge_and_rename)]).unchecked["out:0"]
    )


def test_a_new_seed_is_a_change():
    def reseed(body):
        body.node("a").set_attr("seed", 7)

    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(two_draws(), [planted(reseed)])


def test_stand_ins_take_edge_values_too(tmp_path):
    (path := tmp_path / "custom.pbtxt").write_text(
        (CUSTOM % ("Neg", "IsNan")).replace("Placeholder", "Source")
    )
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(tfg.load(path), [rewriting(op.IsNan(x), lambda x: op.Less(x, x))], strict=True)


def test_a_variable_of_zeros_hides_no_mistake():
    g = Sketch()
    bias = g.VariableV2(shape=(3,), dtype=F32, name="bias")
    g.Assign(bias, g.body.constant([0.0] * 3))
    g.Neg(g.Identity(bias), name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(g.module, [rewriting(op.Neg(x), lambda x: op.Abs(x))])


def test_a_result_that_races_with_a_write_may_take_either_value():
    g = Sketch()
    step = g.VariableV2(shape=(), dtype=tfg.DType.INT32, name="step")
    g.Assign(step, g.body.constant(0))
    g.AddV2(g.Identity(step), g.body.constant(0), name="out")
    g.AssignAdd(step, g.body.constant(1), name="next")
    tfg.choose_interface(g.module, fetches=["next", "out"])
    assert "out:0" in tfg.check_passes(g.module, "tfg-simplify-arithmetic", strict=True).checked


def test_a_read_may_come_before_or_after_a_write_that_it_does_not_wait_for():
    def read_later(body):
        read = body.node("out")
        read.operands = [*read.inputs, body.node("update").control]

    g = Sketch()
    total = g.VarHandleOp(shape=(), dtype=F32, name="total")
    g.AssignVariableOp(total, g.body.constant(2.0))
    g.ReadVariableOp(total, dtype=F32, name="out")
    update = g.AssignAddVariableOp(total, g.body.constant(1.0), name="update")
    g.Identity(g.body.constant(0), name="done", after=[update])
    tfg.choose_interface(g.module, fetches=["out", "done"])
    assert "out:0" in tfg.check_passes(g.module, [planted(read_later)]).checked
