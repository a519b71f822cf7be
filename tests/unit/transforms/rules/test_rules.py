import logging

import numpy as np
import pytest
from support.sketch import apply
from xdsl.pattern_rewriter import RewritePattern

import tfg_dialect as tfg
from tfg_dialect.rules import AddV2, Mul, Neg, Sub, const, op, rule, var, x, y


@rule(Neg(Neg(x)))
def double_negation(x):
    return x


@rule(AddV2(x, x))
def doubling(x):
    return Mul(x, 2)


def test_a_fetched_name_and_all_control_edges_stay(g):
    first, second = g.NoOp(name="first"), g.NoOp(name="second")
    out = g.Neg(g.Neg(g.input("a"), after=[first]), name="out", after=[second])
    g.NoOp(name="last", after=[out])
    lines = apply(g, double_negation, fetches=["out"], targets=["last"])
    assert sorted(lines["out"].split()) == ["Identity", "^first", "^second", "a"]
    assert lines["last"] == "NoOp ^out" and "Neg" not in lines


def test_a_shared_inner_node_stays(g):
    inner = g.Neg(g.input("a"), name="inner")
    g.Maximum(g.Neg(inner), inner, name="out")
    assert apply(g, rule(Neg(Neg(x).exclusive()))(lambda x: x))["out"] == "Maximum Neg inner"
    assert apply(g, double_negation) == {"a": "Placeholder", "inner": "Neg a", "out": "Maximum a inner"}


@pytest.mark.parametrize("fed", ["inner", "outer"])
def test_no_rule_looks_through_a_feed(g, fed):
    g.Relu(g.Neg(g.Neg(g.input("a"), name="inner"), name="outer"), name="out")
    before = g.lines()
    assert apply(g, double_negation, feeds=[fed], fetches=["out"]) == before


def test_devices(g):
    a = g.input("a")
    g.Neg(g.Neg(a, device="/cpu:1"), name="apart", device="/cpu:0")
    g.AddV2(a, a, name="sum", device="/cpu:1")
    assert apply(g, double_negation, doubling)["apart"] == "Neg Neg"
    devices = {node.node_name: node.device for node in g.body.nodes}
    assert devices["sum"] == devices["sum/Const"] == "/cpu:1"


def test_a_new_constant_is_in_the_frame_of_its_loop(g):
    start = g.Enter(g.body.constant(1.0), frame_name="loop")
    limit = g.Enter(g.body.constant(100.0), frame_name="loop", is_constant=True)
    merge = g.Merge([start, start])
    switch = g.Switch(merge, g.LoopCond(g.Less(merge, limit)))
    step = g.Identity(switch.outputs[1], name="step")
    merge.operands = [start.outputs[0], g.NextIteration(g.AddV2(step, step, name="sum")).outputs[0]]
    g.Exit(switch.outputs[0], name="out")
    assert apply(g, doubling)["sum/Const"] == "Const ^step"
    assert tfg.Interpreter(g.module).run()["out"] == 128


def test_a_dropped_input_still_makes_the_result_dead(g):
    switch = g.Switch(g.input("a", ()), g.input("p", (), tfg.DType.BOOL))
    taken = switch.outputs[1]
    merge = g.Merge([g.Sub(taken, taken, name="zero"), switch.outputs[0]])
    g.Identity(merge, name="out")
    assert apply(g, rule(Sub(x, x))(lambda: 0))["zero"] == "Const ^Switch/output_1"


def test_named_results(g):
    a = g.input("a", (5,))
    once = g.Unique(a, name="once")
    twice = g.Unique(once, name="twice")
    g.Neg(twice, name="values")
    g.Neg(twice.result("idx"), name="indices")
    repeated = rule(op.Unique(op.Unique(x).result("y").named("inner")).result("y"))(lambda inner: inner)
    lines = apply(g, repeated, rule(Neg(op.Unique(x).result("idx")))(lambda: None))
    assert (lines["values"], lines["indices"]) == ("Neg once", "Neg twice:1")


def test_attributes(g):
    a = g.input("a")
    g.LeakyRelu(a, name="tenth", alpha=0.1)
    g.LeakyRelu(a, name="fifth")
    tenth = rule(op.LeakyRelu(x, alpha=0.1))(lambda x: op.Maximum(x, Mul(x, 0.1)))
    lines = apply(g, tenth)
    assert lines["tenth"].startswith("Maximum") and lines["fifth"] == "LeakyRelu a"
    general = rule(op.LeakyRelu(x, alpha=var("alpha")))(lambda x, alpha: op.Maximum(x, Mul(x, alpha)))
    assert apply(g, general)["fifth"].startswith("Maximum")
    assert (
        apply(g, rule(op.Maximum(x, Mul(x, 0.1)))(lambda x: op.LeakyRelu(x, alpha=0.1)))["tenth"]
        == "LeakyRelu a"
    )


def test_an_attribute_that_is_left_out_must_have_its_default(g):
    a = g.input("a")
    g.MatMul(a, a, name="plain")
    g.MatMul(a, a, name="flipped", transpose_a=True)
    lines = apply(g, rule(op.MatMul(x, y))(lambda x, y: op.BatchMatMulV2(x, y)))
    assert (lines["plain"], lines["flipped"]) == ("BatchMatMulV2 a a", "MatMul a a")


def test_commutation_and_broadcasting(g):
    a, ones = g.input("a", (3,)), lambda *shape: g.body.constant(np.ones(shape, np.float32))
    g.Mul(ones(3), a, name="same")
    g.Mul(a, ones(2, 3), name="wider")
    assert apply(g, rule(Mul(x, 1), commute=False)(lambda x: x))["same"].startswith("Mul")
    lines = apply(g, rule(Mul(x, 1))(lambda x: x))
    assert lines["same"] == "Identity a" and lines["wider"].startswith("Mul")


def test_strings_do_not_commute(g):
    g.Add(g.body.constant(b"pre"), g.input("a", (), tfg.DType.STRING), name="out")
    assert apply(g, rule(op.Add(x, const("c")))(lambda x: x))["out"] == "Add Const a"


def test_the_trace_says_why(g, caplog):
    g.Neg(g.Neg(g.input("a"), name="inner", device="/cpu:1"), name="outer")
    with caplog.at_level(logging.DEBUG, "tfg_dialect.rules"):
        apply(g, double_negation)
    assert (
        "double_negation left node 'outer' (Neg): node 'inner' (Neg) is on another device" in caplog.messages
    )


def test_rules_that_never_settle_are_named(g):
    @rule(Mul(x, 2))
    def undoubling(x):
        return AddV2(x, x)

    g.AddV2(a := g.input("a"), a)
    with pytest.raises(tfg.TfgError, match=r"never converge: doubling, undoubling$"):
        apply(g, double_negation, doubling, undoubling)


def test_plain_xdsl_patterns_mix_with_rules(g):
    class SquareToProduct(RewritePattern):
        def match_and_rewrite(self, op, rewriter):
            if op.op_type == "Square":
                new = tfg.node_class("Mul")([r.type for r in op.results], {"T": op.attribute("T")})
                new.connect(op.inputs * 2)
                rewriter.replace(op, new)

    g.Square(g.Neg(g.Neg(g.input("a"))), name="out")
    power = rule(Mul(x, x))(lambda x: op.Pow(x, 2))
    lines = apply(g, SquareToProduct(), double_negation, power)
    assert lines == {"a": "Placeholder", "out/Const": "Const", "out": "Pow a out/Const"}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: 1 / 0, r"test_rules.py:\d+: ZeroDivisionError"),
        (lambda match: op.Abs(match.root), "cannot use the node that it replaces"),
        (lambda x: False, "return None to decline"),
        (lambda x: (x, op.Abs(x)), "returned 2 values, but the pattern has 1 root"),
        (lambda x: x if x > 0 else None, "is a node, not a condition"),
        (lambda: op.Abs(x), "make 'x' a parameter"),
        (lambda: op.Abs, "the op Abs without inputs"),
        (lambda x: Mul(x, 0.5), "0.5 cannot be represented as int32"),
        (lambda x: op.Cast(x, DstT=tfg.DType.BOOL), "replace a value of type int32 with one of type bool"),
    ],
)
def test_a_faulty_rule_is_reported(g, function, message):
    g.Neg(g.input("a", dtype=tfg.DType.INT32), name="out")
    with pytest.raises(tfg.TfgError, match=f"<lambda> on node 'out'.*{message}"):
        apply(g, rule(Neg(x))(function))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (x, "start with an op"),
        (Neg(x, y), "1 inputs, not 2"),
        (op.LeakyRelu(x, alfa=1), "did you mean 'alpha'"),
        (op.Unique(x).result("index"), "no output 'index'"),
        (Neg(y), "has no 'x'"),
    ],
)
def test_a_slip_in_a_pattern_is_refused(pattern, message):
    with pytest.raises(TypeError, match=message):
        rule(pattern)(lambda x: x)


def test_no_part_of_a_replacement_runs_in_a_branch_that_is_not_taken(g):
    a, zero = g.body.constant(np.int32(6), name="a"), g.body.constant(np.int32(0), name="zero")
    switch = g.Switch(a, g.body.constant(False))
    taken = g.Identity(switch.outputs[1], name="taken")
    g.Merge([g.Neg(g.FloorDiv(a, zero, after=[taken])), switch.outputs[0]], name="out")
    moved = rule(Neg(op.FloorDiv(x, y)))(lambda x, y: Mul(op.FloorDiv(x, y), -1))
    assert apply(g, moved, fetches=["out"])["Neg/FloorDiv"] == "FloorDiv a zero ^taken"
