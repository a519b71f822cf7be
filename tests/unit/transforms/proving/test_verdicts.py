"""What each verdict means. `tests/proofs` has the cases that take longer."""

import numpy as np
import pytest

import tfg_dialect as tfg
from tfg_dialect.proving import Status, prove
from tfg_dialect.rules import INTEGERS, const, many, op, rule, var, x, y
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.transforms.proving import prover
from tfg_dialect.transforms.proving.verdicts import array_text

F32, I32 = tfg.DType.FLOAT32, tfg.DType.INT32
axis, c = var("axis"), const("c")


def judged(pattern, function, cases=20, **claim):
    return prove(rule(pattern, **claim)(function), cases=cases)


def test_a_proof_says_what_it_is_for():
    verdict = judged(x - x, lambda x: op.ZerosLike(x), dtypes=INTEGERS)
    assert (
        verdict
        and verdict.status is Status.PROVED
        and verdict.summary == "proved for integers, at ranks 0 to 4"
    )
    assert len(verdict.proved_for) == 8 and "graphs for all inputs" in verdict.notes[0]


def test_z3_finds_what_no_test_would():
    def nearly_abs(x):
        return op.SelectV2(op.Equal(x * 7 + 3, 86418), x - 1, op.Abs(x))

    example = judged(op.Abs(x), nearly_abs, dtypes="int32").counterexample
    assert example.inputs["x"] == 12345


def test_a_rule_that_reads_a_constant_is_not_proved():
    assert judged((x + c) + c, lambda x, c: x + (c + c), dtypes="int32").status == "tested"


def test_code_that_never_ran_is_not_proved():
    def negate_twice(x, match):
        if match.root.node_name == "rare":
            return -x
        return x

    verdict = judged(op.Neg(-x), negate_twice, dtypes="int32")
    line = negate_twice.__code__.co_firstlineno + 2
    assert verdict.status == "tested" and f"no test case ran all of line {line}" in verdict.notes[-1]


def test_a_pattern_that_never_fired_is_not_proved():
    verdict = prove(rule(op.Neg(-x), op.LogicalNot(op.LogicalNot(x)), dtypes="int32")(lambda x: x), cases=8)
    assert verdict.status == "tested" and "LogicalNot(LogicalNot(x)) never fired" in verdict.notes[-1]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        (op.Relu(x), "the rule's function declined"),
        (op.RandomUniform(x), "RandomUniform has side effects"),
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
        (
            lambda x: op.Cast(x, DstT=F32) * -1,
            "it would replace a value of type int32 with one of type float32",
        ),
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


def test_only_a_rule_is_proved():
    with pytest.raises(TypeError, match="rules_of lists"):
        prove("tfg-optimize")


def test_a_helper_that_never_ran_whole_is_not_proved():
    def rare(x, match):
        return -x if match.root.node_name == "rare" else None

    assert judged(op.Neg(-x), lambda x, match: rare(x, match) or x, 8, dtypes="int32").status == "tested"


def test_a_rule_that_also_fires_where_nothing_can_run_is_not_proved():
    pattern = op.Cast(x, DstT=tfg.DType.BFLOAT16, Truncate=var("truncates"))
    verdict = judged(
        pattern, lambda x: op.Snapshot(op.Cast(x, DstT=tfg.DType.BFLOAT16)), 60, dtypes="float32"
    )
    assert verdict.status == "tested" and "truncating cast" in verdict.notes[0]


@pytest.mark.parametrize(
    ("pattern", "function", "bound"),
    [
        (op.AddN(many(-x)), lambda x: -op.AddN(x), "with lists of up to 6 items"),
        (op.Reshape(x, y), lambda x, match: x if match.keeps_shape(x) else None, "the sizes that were tried"),
        (
            op.Transpose(-x, const("p")),
            lambda x, p: -op.Transpose(x, p),
            "the index constants that were tried",
        ),
    ],
)
def test_a_proof_names_its_bounds(pattern, function, bound):
    assert bound in judged(pattern, function, 8, dtypes="int32").summary


def test_a_rule_that_never_settles_is_told_so():
    assert "would never converge" in judged(x + y, lambda x, y: y + x, 4, dtypes="int32").notes[-1]


def test_a_large_input_is_shown_in_short():
    values = np.zeros((10, 10), np.int32)
    values[2, 3] = 7
    assert array_text(values) == "int32[10, 10] zeros except for 7 at [2, 3]"
    assert array_text(values + 1).endswith("1, 1 and 92 more")
