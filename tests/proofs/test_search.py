"""The prover finds mistakes that take a certain shape, constant or value, and raises no false alarm."""

import numpy as np
import pytest
from support import known_mistakes
from support.wrong_rules import WRONG_RULES

import tfg_dialect as tfg
from tfg_dialect.proving import Status, prove
from tfg_dialect.rules import FLOATS, const, like, many, op, rule, var, x, y, z

F32, I32 = tfg.DType.FLOAT32, tfg.DType.INT32
axis, c = var("axis"), const("c")


def judged(pattern, function, cases=20, **claim):
    return prove(rule(pattern, **claim)(function), cases=cases)


def test_z3_finds_the_one_shape_that_differs():
    verdict = judged(op.Reshape(op.Reshape(x, y), z), lambda x, z: op.Reshape(x, z), 60, dtypes="float32")
    assert verdict.counterexample.inputs["x"].size == 0


@pytest.mark.parametrize(
    ("pattern", "function", "claim"),
    [
        (x - x, lambda x: op.ZerosLike(x), {"finite": True}),
        (x + 0, lambda x: x, {"exact": False}),
        (x * y + x * z, lambda x, y, z: x * (y + z), {"exact": False, "finite": True}),
    ],
)
def test_a_rule_is_judged_by_its_claim_and_told_which_would_hold(pattern, function, claim):
    assert judged(pattern, function, dtypes="float32", **claim)
    advice = ", ".join(f"{key}={value}" for key, value in claim.items())
    assert judged(pattern, function, dtypes="float32").notes == (
        f"the rule passes the tests if it declares {advice}",
    )


@pytest.mark.parametrize(
    ("pattern", "function"),
    [
        (op.Softmax(x), known_mistakes.softmax_does_not_overflow.function),
        (op.Log(x * y), lambda x, y: op.Log(x) + op.Log(y)),
        (op.Round(x), lambda x: op.Floor(x + 0.5)),
        (op.Tanh(x), lambda x: op.Tanh(x) * 1.001),
        (op.Max(x * c, axis), lambda x, c, axis: op.Max(x, axis) * c if c.ndim == 0 else None),
    ],
)
def test_no_claim_excuses_a_wrong_formula(pattern, function):
    verdict = judged(pattern, function, 60, dtypes="float32", exact=False, finite=True)
    assert verdict.status == "refuted" and not verdict.notes


def test_cancellation_is_rounding():
    assert judged(op.Log(1 + x), lambda x: op.Log1p(x), dtypes=FLOATS, exact=False)
    assert not judged(op.Log1p(x), lambda x: op.Log(1 + x), dtypes=FLOATS)


def test_an_op_without_fixed_bits_needs_no_claim():
    verdict = judged(op.Exp(x) * op.Exp(x), lambda x: op.Exp(x * 2), dtypes="float32")
    assert verdict.status == "tested" and "does not fix the last bits of Exp" in verdict.notes[-1]


@pytest.mark.parametrize(
    ("pattern", "function"),
    [(op.Exp(x), lambda x: op.Exp(x) * 1.00009), (op.Expm1(x), lambda x: op.Exp(x) - 1)],
)
def test_an_exact_rule_may_not_lose_digits(pattern, function):
    assert judged(pattern, function, dtypes="float32").status == "refuted"


def test_a_condition_narrows_the_claim():
    def as_maximum(x, alpha):
        return op.Maximum(x, x * alpha)

    pattern, claim = op.LeakyRelu(x, alpha=var("alpha")), {"dtypes": "float32", "finite": True}
    assert not judged(pattern, as_maximum, **claim)
    verdict = judged(pattern, as_maximum, where=lambda alpha: 0 < alpha < 1, **claim)
    assert verdict.status == "tested" and "only some were tried" in verdict.notes[0]


def test_the_seed_decides():
    right = rule(op.Sum(-x, axis), exact=False, dtypes="float32")(lambda x, axis: -op.Sum(x, axis))
    counts = [prove(right, cases=10, seed=seed).cases for seed in (1, 1, 2, 3)]
    assert counts[0] == counts[1] and len(set(counts)) > 1


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        pytest.param(
            op.ConcatV2(many(-x), axis),
            lambda x, axis: -op.ConcatV2(x, axis),
            lambda x, axis: -op.ConcatV2(x[::-1], axis),
            id="a list",
        ),
        pytest.param(
            op.Relu(op.BiasAdd(x, y).optional()),
            lambda x, y: op.Maximum(x if y is None else x + y, 0),
            lambda x: op.Maximum(x, 0),
            id="an optional node",
        ),
        pytest.param(
            (op.Maximum(x, y), op.Minimum(x, y)),
            lambda x, y: (op.SelectV2(x < y, y, x), op.SelectV2(x < y, x, y)),
            lambda x, y: (op.SelectV2(x < y, y, x), op.SelectV2(x < y, y, x)),
            id="two roots",
        ),
        pytest.param(
            op.MaxPool(op.Relu(x)).named("pool"),
            lambda x, pool: op.Relu(like(pool)(x)),
            lambda x, pool: op.Relu(like(pool)(x, padding="SAME")),
            id="attributes",
        ),
        pytest.param(
            op.Transpose(op.Transpose(x, const("p")), const("q")),
            lambda x, p, q: op.Transpose(x, p[q]),
            lambda x, p, q: op.Transpose(x, q[p]),
            id="index constants",
        ),
    ],
)
def test_graphs_are_built_for(pattern, right, wrong):
    assert judged(pattern, right, dtypes="int32")
    assert judged(pattern, wrong, 60, dtypes="int32").status == "refuted"


def test_the_search_gets_past_a_narrow_condition():
    def as_same_padding(x, y, pads, strides, match):
        if pads.tolist() == [[0, 0], [1, 1], [1, 1], [0, 0]] and (match.shape(y) or ())[:2] == (3, 3):
            return op.Conv2D(x, y, padding="SAME", strides=strides)
        return None

    pattern = op.Conv2D(
        op.Pad(x, const("pads")), y, padding="VALID", strides=var("strides"), dilations=[1] * 4
    )
    example = judged(pattern, as_same_padding, 150, dtypes="int32").counterexample
    assert max(tfg.Body(tfg.graph_of(example.before)).node("root").attr("strides")) > 1


_MEAN = op.Mean(x, const("axes"), keep_dims=True)
_VARIANCE = op.Mean(op.SquaredDifference(x, op.StopGradient(_MEAN).optional()), const("axes"), keep_dims=True)


def _normalize(x, axes, c):
    centered = x - op.Mean(x, axes, keep_dims=True)
    return (
        centered / op.Sqrt(op.Mean(centered * centered, axes, keep_dims=True) + c) if (c > 0).all() else None
    )


def _stable_softmax(x):
    powers = op.Exp(x - op.Max(x, -1, keep_dims=True))
    return powers / op.Sum(powers, -1, keep_dims=True)


@pytest.mark.parametrize(
    ("pattern", "function"),
    [
        ((x + y) + z, lambda x, y, z: x + (y + z)),
        (op.Softmax(x), _stable_softmax),
        (op.Log(op.Softmax(x)), lambda x: op.LogSoftmax(x)),
        (x * (op.Erf(x * 0.5**0.5) + 1), lambda x: x * op.Erfc(x * -(0.5**0.5))),
        ((x - _MEAN) * op.Rsqrt(_VARIANCE + c), _normalize),
        ((x @ y) @ z, lambda x, y, z: x @ (y @ z)),
    ],
    ids=["sum", "softmax", "log_softmax", "gelu", "layer_norm", "products"],
)
def test_an_identity_of_real_numbers_holds_within_rounding(pattern, function):
    verdict = judged(pattern, function, dtypes=FLOATS, exact=False, finite=True)
    assert verdict.status == "tested", str(verdict)


def test_z3_is_shown_what_the_rule_does_with_large_constants():
    def subtract(x, c, node):
        mistake = op.Cast(op.Equal(x * 7, 8638), DstT=I32) if c.size > 64 else op.ZerosLike(x)
        return x + mistake + op.Neg(node.inputs[1])

    assert judged((x - c).named("node"), subtract, 60, dtypes="int32").status == "refuted"


def test_a_list_gets_the_lengths_that_the_rule_mentions():
    verdict = judged(
        op.Pack(many("items")), lambda items: op.Snapshot(op.Pack(items[:8])), 60, dtypes="int32"
    )
    assert len(tfg.Body(tfg.graph_of(verdict.counterexample.before)).node("root").inputs) == 9


def test_constants_that_a_rule_combines_may_cancel():
    def fold(x, scale, offset, mean, variance):
        if (variance > 0.1).all():
            factor = scale / np.sqrt(variance + np.float32(1e-4))
            return x * factor + (offset - mean * factor)
        return None

    statistics = map(const, ["scale", "offset", "mean", "variance"])
    pattern = op.FusedBatchNormV2(x, *statistics, is_training=False)
    assert judged(pattern, fold, 40, dtypes={"x": "float32", "scale": "float32"}, exact=False, finite=True)


def test_two_constants_are_drawn_equal():
    def cancel(x, blocks, pads, other_blocks, crops):
        return x if np.array_equal(blocks, other_blocks) and np.array_equal(pads, crops) else None

    inner = op.SpaceToBatchND(x, const("blocks"), const("pads"))
    assert judged(op.BatchToSpaceND(inner, const("other_blocks"), const("crops")), cancel, 40, dtypes="int32")


@pytest.mark.parametrize("rule", [wrong.rule for wrong in WRONG_RULES.values()], ids=lambda rule: rule.name)
def test_a_rule_that_the_check_must_name_is_refuted(rule):
    assert prove(rule, cases=20).status is Status.REFUTED
