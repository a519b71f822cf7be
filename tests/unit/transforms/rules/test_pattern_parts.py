import numpy as np
import pytest
from support.sketch import apply

import tfg_dialect as tfg
from tfg_dialect.rules import FLOATS, AddN, ConcatV2, any_op, const, like, many, op, rule, var, x, y
from tfg_dialect.traits import Elementwise

axis = var("axis")


def test_optional_nodes(g):
    a = g.input("a")
    g.Neg(g.Neg(a), name="bare")
    g.Neg(g.StopGradient(g.Neg(a)), name="stopped")
    g.Neg(g.Identity(g.Neg(a)), name="copied")
    g.Neg(g.Relu(g.Neg(a)), name="other")
    lines = apply(g, rule(-(op.Identity | op.StopGradient)(-x).optional())(lambda x: x))
    assert [lines[name] for name in ("bare", "stopped", "copied")] == ["Identity a"] * 3
    assert lines["other"] == "Neg Relu"


def test_what_an_absent_node_would_bind_is_none(g):
    seen = []
    g.BiasAdd(g.Tanh(a := g.input("a")), g.body.constant(np.ones(3, np.float32)))
    g.Tanh(a)
    apply(g, rule(op.BiasAdd(op.Tanh(x), const("b")).optional())(lambda b: seen.append(b is None)))
    assert sorted(seen) == [False, True, True]


@pytest.mark.parametrize("length", [2, 3, 1500])
def test_a_list_of_any_length(g, length):
    g.AddN([g.Neg(g.input(f"a{i % 5}")) for i in range(length)], name="out")
    lines = apply(g, rule(AddN(many((-x).exclusive())))(lambda x: -AddN(x)))
    assert lines["out"] == "Neg out/AddN" and len(lines["out/AddN"].split()) == length + 1


def test_every_item_must_match(g):
    g.AddN([g.Neg(a := g.input("a")), g.Abs(a)], name="out")
    assert apply(g, rule(AddN(many(-x)))(lambda x: -AddN(x)))["out"] == "AddN Neg Abs"


def test_lists_around_one_item(g):
    before, after = many("before", at_least=0), many("after", at_least=0)

    @rule(ConcatV2(before, ConcatV2(many("inner"), axis), after, axis))
    def flatten(before, inner, after, axis):
        return ConcatV2([*before, *inner, *after], axis)

    a, b, c, zero = g.input("a"), g.input("b"), g.input("c"), g.body.constant(np.int32(0), name="zero")
    g.ConcatV2([g.ConcatV2([a, b], zero), c, g.ConcatV2([b, a], zero)], zero, name="out")
    assert apply(g, flatten)["out"] == "ConcatV2 a b c b a zero"


def test_a_variable_that_all_items_share(g):
    a, b, c = g.input("a"), g.input("b"), g.input("c")
    g.AddN([g.Mul(a, c), g.Mul(c, b)], name="common")
    g.AddN([g.Mul(a, a), g.Mul(c, b)], name="apart")
    lines = apply(g, rule(AddN(many(x * y, same=y, at_least=2)))(lambda x, y: AddN(x) * y))
    assert lines["common"] == "Mul common/AddN c" and lines["apart"].startswith("AddN")


def test_the_same_op_with_the_same_attributes(g):
    f = any_op(Elementwise).named("f")
    a, b, zero = g.input("a"), g.input("b"), g.body.constant(np.int32(0))
    g.ConcatV2([g.LeakyRelu(a, alpha=0.5), g.LeakyRelu(b, alpha=0.5)], zero, name="same")
    g.ConcatV2([g.LeakyRelu(a, alpha=0.5), g.LeakyRelu(b)], zero, name="alphas")
    g.ConcatV2([g.Tanh(a), g.Relu(b)], zero, name="ops")
    lines = apply(g, rule(ConcatV2(many(f(x)), axis))(lambda f, x, axis: f(ConcatV2(x, axis))))
    assert [lines[name].split()[0] for name in ("same", "alphas", "ops")] == [
        "LeakyRelu",
        "ConcatV2",
        "ConcatV2",
    ]
    assert g.body.node("same").attr("alpha") == 0.5


def test_list_inputs_of_arrays_and_of_nothing(g):
    g.Neg(g.Snapshot(g.input("a"), name="arrays"))
    ones = np.ones((3, 3), np.float32)
    printing = rule(op.Snapshot(x))(lambda x: op.Print(x + AddN([ones, -ones]), []))
    tfg.apply_patterns(g.body, [printing])
    lines = g.lines()
    assert lines["arrays"] == "Print arrays/AddV2" and len(lines["arrays/AddN"].split()) == 3


def test_a_node_like_another(g):
    g.Neg(g.Cast(g.input("a"), DstT=tfg.DType.FLOAT64), name="out")
    moved = rule(-op.Cast(x).named("cast"))(lambda cast, x: like(cast)(-x))
    assert apply(g, moved)["out"] == "Cast out/Neg"


@pytest.mark.parametrize(
    ("expression", "op_type"),
    [
        (lambda a: a + 2, "AddV2"),
        (lambda a: 2 - a, "Sub"),
        (lambda a: np.float32(2) * a, "Mul"),
        (lambda a: np.full(3, 2, np.float32) / a, "RealDiv"),
        (lambda a: a // 2, "FloorDiv"),
        (lambda a: 2 % a, "FloorMod"),
        (lambda a: a**2, "Pow"),
        (lambda a: a @ a, "MatMul"),
        (lambda a: abs(-a), "Abs"),
        (lambda a: op.Cast(a < 2, DstT=tfg.DType.FLOAT32), "Cast"),
        (lambda a: op.Cast(a >= 2, DstT=tfg.DType.FLOAT32), "Cast"),
    ],
)
def test_operators_compute_what_numpy_does(g, expression, op_type):
    g.Snapshot(g.input("a"), name="out")
    tfg.apply_patterns(g.body, [rule(op.Snapshot(x))(lambda x: expression(x))])
    values = np.arange(1, 10, dtype=np.float32).reshape(3, 3)
    expected = expression(values)
    expected = expected.operands[0] if op_type == "Cast" else expected
    assert g.body.node("out").op_type == op_type
    np.testing.assert_allclose(tfg.Interpreter(g.module).run({"a": values})["out"], expected, rtol=1e-6)


def test_a_plus_matches_both_sums(g):
    g.Add(a := g.input("a"), a, name="old"), g.AddV2(a, a, name="new")
    lines = apply(g, rule(x + x)(lambda x: x * 2))
    assert lines["old"].startswith("Mul") and lines["new"].startswith("Mul")


def test_a_node_that_the_pattern_uses_twice_is_exclusive(g):
    negated = (-x).exclusive()
    g.Mul(inner := g.Neg(g.input("a")), inner, name="out")
    assert apply(g, rule(negated * negated)(lambda x: op.Square(x)))["out"] == "Square a"


@pytest.mark.parametrize(
    "claim",
    [
        {"dtypes": FLOATS},
        {"dtypes": "float32"},
        {"dtypes": [np.float32, tfg.DType.FLOAT64]},
        {"dtypes": {"y": FLOATS}},
        {"where": lambda x: tfg.dtype_of(x).is_floating},
    ],
)
def test_types_and_conditions(g, claim):
    for name, dtype in ("float", tfg.DType.FLOAT32), ("int", tfg.DType.INT32):
        g.Less(g.input(f"{name}_a", dtype=dtype), g.input(f"{name}_b", dtype=dtype), name=name)
    lines = apply(g, rule(x < y, **claim)(lambda x, y: y > x))
    assert lines["float"].startswith("Greater") and lines["int"].startswith("Less")


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"dtypes": "flaot32"}, "did you mean 'float32'"),
        ({"dtypes": {"y": FLOATS}}, "has no 'y'"),
        ({"where": lambda y: True}, "has no 'y'"),
    ],
)
def test_a_mistake_in_a_claim_is_refused(claim, message):
    with pytest.raises(TypeError, match=message):
        rule(-x, **claim)(lambda x: x)


def test_reprs():
    halved = rule(op.LeakyRelu(x / 2, alpha=var("a")), AddN(many("items")))(lambda: None)
    assert repr(halved) == "<Rule <lambda>: LeakyRelu(RealDiv(x, 2), alpha=a) and 1 more>"
    assert repr(op.Add | op["Addons>Gelu"]) == "op.Add | op['Addons>Gelu']"


def test_a_list_of_numbers_matches_that_constant(g):
    a = g.input("a")
    for name, order in ("kept", [0, 1]), ("swapped", [1, 0]):
        g.MatMul(g.Transpose(a, g.body.constant(order)), a, name=name)
    lines = apply(g, rule(op.Transpose(x, [1, 0]) @ y)(lambda x, y: op.MatMul(x, y, transpose_a=True)))
    assert (lines["kept"], lines["swapped"]) == ("MatMul Transpose a", "MatMul a a")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (rule(-x)(lambda x: like(x)(x)), "takes a node"),
        (rule(-x, where=lambda x: x > 0)(lambda x: x), "its condition returned the node"),
        (rule(-x)(lambda x: x if x % 2 else None), "is a node, not a condition"),
    ],
)
def test_a_value_is_not_taken_for_a_node_or_a_number(g, wrong, message):
    g.Neg(g.input("a"))
    with pytest.raises(tfg.TfgError, match=message):
        apply(g, wrong)
