import numpy as np
import pytest
from support import known_mistakes

import tfg_dialect as tfg
from tfg_dialect.proving import Status, prove, rules_of
from tfg_dialect.rules import FLOATS, INTEGERS, const, like, many, op, rule, var, x, y, z
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.transforms.proving import prover

F32, I32 = tfg.DType.FLOAT32, tfg.DType.INT32
axis, c = var("axis"), const("c")


def judged(pattern, function, cases=20, **claim):
    return prove(rule(pattern, **claim)(function), cases=cases)


@pytest.mark.parametrize("wrong", rules_of(known_mistakes), ids=lambda wrong: wrong.name)
def test_a_known_mistake_is_refuted_by_a_small_graph(wrong):
    verdict = prove(wrong, cases=20)
    assert verdict.status == "refuted" and not verdict
    example = verdict.counterexample
    assert sum(value.size for value in example.inputs.values()) <= 6
    old, new = (tfg.Interpreter(m).run(example.inputs)["out"] for m in (example.before, example.after))
    assert (old.shape, old.tobytes()) != (new.shape, new.tobytes())


def test_a_proof_says_what_it_is_for():
    verdict = judged(x - x, lambda x: op.ZerosLike(x), dtypes=INTEGERS)
    assert verdict and verdict.status is Status.PROVED and verdict.summary == "proved for integers"
    assert len(verdict.proved_for) == 8 and "of ranks 0 to 4 for all inputs" in verdict.notes[0]


def test_z3_finds_what_no_test_would():
    def nearly_abs(x):
        return op.SelectV2(op.Equal(x * 7 + 3, 86418), x - 1, op.Abs(x))

    example = judged(op.Abs(x), nearly_abs, dtypes="int32").counterexample
    assert example.inputs["x"] == 12345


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
    verdict = judged(op.Tanh(x), lambda x: op.Sigmoid(x * 2) * 2 - 1, dtypes="float32")
    assert verdict.status == "tested" and "does not fix the last bits of Sigmoid, Tanh" in verdict.notes[-1]


def test_a_condition_narrows_the_claim():
    def as_maximum(x, alpha):
        return op.Maximum(x, x * alpha)

    pattern, claim = op.LeakyRelu(x, alpha=var("alpha")), {"dtypes": "float32", "finite": True}
    assert not judged(pattern, as_maximum, **claim)
    verdict = judged(pattern, as_maximum, where=lambda alpha: 0 < alpha < 1, **claim)
    assert verdict.status == "tested" and "only some were tried" in verdict.notes[0]


def test_a_rule_that_reads_a_constant_is_not_proved():
    assert judged((x + c) + c, lambda x, c: x + (c + c), dtypes="int32").status == "tested"


def test_code_that_never_ran_is_not_proved():
    def negate_twice(x, match):
        if match.root.node_name == "rare":
            return -x
        return x

    verdict = judged(op.Neg(-x), negate_twice, dtypes="int32")
    line = negate_twice.__code__.co_firstlineno + 2
    assert verdict.status == "tested" and f"no case reached all of line {line}" in verdict.notes[-1]


def test_a_pattern_that_never_fired_is_not_proved():
    verdict = prove(rule(op.Neg(-x), op.LogicalNot(op.LogicalNot(x)), dtypes="int32")(lambda x: x), cases=8)
    assert verdict.status == "tested" and "LogicalNot(LogicalNot(x)) never fired" in verdict.notes[-1]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (op.Relu(x), "the rule's function declined"),
        (op.RandomUniform(x), "RandomUniform has effects"),
        (op["Elsewhere"](x), "Elsewhere has no signature"),
        (op.RiscAbs(x), "RiscAbs has no kernel"),
        (op.Relu(x < y), "attribute 'T' is bool"),
    ],
)
def test_a_rule_that_never_fires_is_told_why(pattern, reason):
    verdict = judged(pattern, lambda: None, cases=2)
    assert not verdict and verdict.status == "never fired" and reason in verdict.notes[0]


def test_a_result_that_cannot_be_run_is_not_tested():
    verdict = judged(op.Abs(x), lambda x: op.RiscAbs(x), 4, dtypes="float32")
    assert verdict.status == "never fired" and "no result could be compared" in verdict.notes[0]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x, match: op.Neg(x) if len(match.shape(x)) >= 0 else None, "TypeError"),
        (lambda x: op.Cast(x, DstT=F32) * -1, "it would replace a int32 by a float32"),
        (lambda x: op.Sqrt(x), "it makes an invalid graph"),
    ],
)
def test_a_rule_that_would_fail_its_pass_is_refuted(function, message):
    example = judged(-x, function, dtypes="int32").counterexample
    assert example.after is None and message in example.message


def test_looking_through_a_feed_is_found():
    def fold(x):
        source = tfg.producer(x)
        return np.asarray(-source.attr("value")) if source.op_type == "Const" else None

    assert judged(-x, fold, dtypes="int32").summary == "refuted for int32 where 'x' is fed"


def test_dropping_a_control_edge_is_found():
    def careless(x, match):
        match.root.operands = match.root.inputs
        return x * -1

    verdict = judged(-x, careless, dtypes="int32")
    assert "control edges" in verdict.summary and "no longer waits" in verdict.counterexample.message


def test_a_tf1_branch_is_tried():
    verdict = judged(-x, lambda x: x if tfg.producer(x).op_type == "Switch" else x * -1, dtypes="int32")
    assert verdict.summary == "refuted for int32 in a TF1 branch"


def test_a_region_is_tried():
    verdict = judged(-x, lambda x, match: x * -1 if match.body.is_graph else x, dtypes="int32")
    assert verdict.summary == "refuted for int32 in a region"


def test_a_fetched_inner_node_is_tried():
    verdict = judged(
        op.Neg((-x).named("a")), lambda x, a, match: -x if match.body.is_pinned(a) else x, dtypes="int32"
    )
    assert verdict.summary == "refuted for int32 where every node is fetched"


def test_a_plugins_op_is_proved_by_its_decomposition():
    with temporary_registrations():
        tfg.register_op(
            """name: "Twice" input_arg { name: "x" type: DT_INT32 } output_arg { name: "y" type: DT_INT32 }"""
        )
        tfg.decomposition("Twice")(lambda g, x: g.AddV2(x, x))
        assert judged(op["Twice"](x), lambda x: x * 2).proved_for == (I32,)
        assert not judged(op["Twice"](x), lambda x: x * x)


def test_without_z3_a_rule_is_tested(monkeypatch):
    monkeypatch.setattr(prover, "find_spec", lambda _: None)
    verdict = judged(op.Neg(-x), lambda x: x, dtypes="int32")
    assert verdict.status == "tested" and "pip install 'tfg-opt[prove]'" in verdict.notes[0]


def test_the_seed_decides():
    right = rule(op.Sum(-x, axis), exact=False, dtypes="float32")(lambda x, axis: -op.Sum(x, axis))
    counts = [prove(right, cases=10, seed=seed).cases for seed in (1, 1, 2, 3)]
    assert counts[0] == counts[1] and len(set(counts)) > 1


def test_only_a_rule_is_proved():
    with pytest.raises(TypeError, match="rules_of lists"):
        prove("tfg-optimize")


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

    pattern = op.Conv2D(op.Pad(x, const("pads")), y, padding="VALID", strides=var("strides"))
    example = judged(pattern, as_same_padding, 150, dtypes="int32").counterexample
    assert max(tfg.Body(tfg.graph_of(example.before)).node("root").attr("strides")) > 1
