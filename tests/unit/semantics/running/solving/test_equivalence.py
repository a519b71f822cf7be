"""Proofs, candidates that the interpreter must confirm, and what stays undecided."""

import numpy as np
import pytest
from support.small_graphs import compare, module_of

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.semantics.running.solving import paths, queries
from tfg_dialect.semantics.running.solving.equivalence import (
    Candidate,
    Proof,
    Undecided,
    check_equivalence,
    has_meaning,
)

F16, BF16, F32, F64 = DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64
I8, I32, I64 = DType.INT8, DType.INT32, DType.INT64
MATRIX = None, None
FLOATS, DOUBLES, INTEGERS = (F32, MATRIX), (F64, MATRIX), (I32, MATRIX)
AXIS, PAIR, INDICES = (I32, ()), (I32, (2,)), (I32, (None,))
ZERO, SWAP = np.int32(0), [1, 0]


def itself(g, x, *others):
    return x


def zeros(g, x, *others):
    return g.ZerosLike(x)


def once(op):
    return lambda g, *operands: getattr(g, op)(*operands)


def twice(op):
    return lambda g, x: getattr(g, op)(getattr(g, op)(x))


def casts(*dtypes):
    def formula(g, x):
        for dtype in dtypes:
            x = g.Cast(x, DstT=dtype)
        return x

    return formula


def result_of(module, feeds):
    """Comparable with `==`, and None for a failure."""
    try:
        out = tfg.Interpreter(module).run(feeds, ["out"])["out"]
    except tfg.KernelError:
        return None
    return out.dtype, out.shape, repr(out.tolist())


def assert_refuted(before, after, *inputs, **options):
    verdict, modules = compare(before, after, *inputs, **options)
    assert isinstance(verdict, Candidate), verdict
    old, new = (result_of(module, verdict.feeds) for module in modules)
    assert old is not None and old != new, verdict
    return verdict


RIGHT = {
    "x * 1": (lambda g, x: g.Mul(x, 1), itself, DOUBLES),
    "x / 1": (lambda g, x: g.RealDiv(x, 1), itself, DOUBLES),
    "x - 0": (lambda g, x: g.Sub(x, 0), itself, (BF16, ())),
    "x + -0": (lambda g, x: g.AddV2(x, -0.0), itself, (F16, (2, None))),
    "x // 1": (lambda g, x: g.FloorDiv(x, 1), itself, (I64, MATRIX)),
    "x + -y": (lambda g, x, y: g.AddV2(x, g.Neg(y)), once("Sub"), DOUBLES, (F64, (None,))),
    "-x * y": (lambda g, x, y: g.Mul(g.Neg(x), y), lambda g, x, y: g.Mul(g.Neg(y), x), DOUBLES, DOUBLES),
    "distributivity of integers": (
        lambda g, x, y: g.Mul(g.AddV2(x, y), x),
        lambda g, x, y: g.AddV2(g.Square(x), g.Mul(x, y)),
        INTEGERS,
        INTEGERS,
    ),
    "the same divisor": (once("Div"), lambda g, x, y: g.Div(x, g.Neg(g.Neg(y))), INTEGERS, INTEGERS),
    "a failure removed": (lambda g, x: g.ZerosLike(g.Div(x, x)), zeros, INTEGERS),
    **{f"{op} twice": (twice(op), once(op), FLOATS) for op in ("Abs", "Relu", "Relu6", "Floor", "Sign")},
    "Conj twice": (twice("Conj"), itself, (DType.COMPLEX128, MATRIX)),
    "a widening cast": (casts(F32, I32), casts(I32), (I8, MATRIX)),
    "bits and back": (lambda g, x: g.Bitcast(g.Bitcast(x, type=F32), type=I32), itself, INTEGERS),
    "by steps": (once("SquaredDifference"), lambda g, x, y: g.Square(g.Sub(x, y)), FLOATS, FLOATS),
    "uninterpreted": (
        lambda g, x: g.Exp(g.Transpose(x, SWAP)),
        lambda g, x: g.Transpose(g.Exp(x), SWAP),
        FLOATS,
    ),
    "transposes": (
        lambda g, x: g.Transpose(g.Transpose(x, [1, 2, 0]), [1, 2, 0]),
        lambda g, x: g.Transpose(x, [2, 0, 1]),
        (F32, (None,) * 3),
    ),
    "flat and back": (lambda g, x: g.Reshape(g.Reshape(x, [-1]), g.Shape(x)), itself, FLOATS),
    "an unknown shape": (lambda g, x, shape: g.Reshape(g.Squeeze(x), shape), once("Reshape"), FLOATS, PAIR),
    "an unknown axis": (lambda g, x, a: g.ConcatV2(g.Split(a, x, num_split=2), a), itself, FLOATS, AXIS),
    "pad and crop": (lambda g, x: g.Slice(g.Pad(x, [[1, 2], [0, 3]]), [1, 0], g.Shape(x)), itself, FLOATS),
    "gather": (
        lambda g, x, i: g.Neg(g.GatherV2(x, i, ZERO)),
        lambda g, x, i: g.GatherV2(g.Neg(x), i, ZERO),
        FLOATS,
        INDICES,
    ),
    "size": (lambda g, x: g.Size(g.Transpose(x, SWAP)), once("Size"), FLOATS),
    "a size that is known": (
        lambda g, x: g.Shape(g.EnsureShape(x, shape=(3,))),
        lambda g, x: g.Neg([-3]),
        INDICES,
    ),
    "no elements": (once("Neg"), itself, (F32, (None, 0))),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rewrite_is_proved(name):
    assert compare(*RIGHT[name])[0] == Proof()


def _exceeds(g, x):
    return g.Greater(g.AddV2(x, 1), x)


def _true(g, x):
    return g.Fill(g.Shape(x), np.True_)


def _needle(g, x):
    return g.Select(g.Equal(x, 12345), g.ZerosLike(x), x)


WRONG = {
    "x - x": (lambda g, x: g.Sub(x, x), zeros, FLOATS),
    "x + 0": (lambda g, x: g.AddV2(x, 0), itself, FLOATS),
    "x * 0": (lambda g, x: g.Mul(x, 0), zeros, DOUBLES),
    "x + 1 > x for floats": (_exceeds, _true, FLOATS),
    "x + 1 > x for integers": (_exceeds, _true, INTEGERS),
    ">=": (once("GreaterEqual"), once("Greater"), FLOATS, FLOATS),
    "floor": (once("FloorDiv"), once("TruncateDiv"), INTEGERS, INTEGERS),
    "remainder": (once("FloorMod"), once("TruncateMod"), DOUBLES, DOUBLES),
    "broadcast": (lambda g, x, y: g.AddV2(x, g.ZerosLike(y)), itself, INTEGERS, INTEGERS),
    "1 / (1 / x)": (twice("Reciprocal"), itself, DOUBLES),
    "a needle among floats": (_needle, itself, DOUBLES),
    "a needle among integers": (_needle, itself, INTEGERS),
    "a needle beside an open result": (lambda g, x: g.Cast(_needle(g, x), DstT=I32), casts(I32), FLOATS),
    "a narrowing cast": (casts(F16, F32), itself, FLOATS),
    "another type": (casts(I64), itself, INTEGERS),
    "a new division": (zeros, lambda g, x: g.ZerosLike(g.Div(x, x)), INTEGERS),
    "a new division of a size": (
        itself,
        lambda g, x, n: g.Slice(x, [0], g.Sub(g.Div(n, n), 2)),
        INDICES,
        (I32, (1,)),
    ),
    "a new index": (
        lambda g, x, i: g.ZerosLike(i),
        lambda g, x, i: g.ZerosLike(g.GatherV2(x, i, ZERO)),
        INDICES,
        INDICES,
    ),
    "a new demand on sizes": (itself, lambda g, x: g.ConcatV2(g.Split(ZERO, x, num_split=2), ZERO), FLOATS),
    "no kernel": (lambda g, x: g.Round(x), lambda g, x: g.Rint(x), (F16, ())),
    "a square transpose": (lambda g, x: g.Transpose(x, SWAP), itself, (F32, (2, 2))),
    "an unknown permutation": (once("Transpose"), itself, (F32, (3, 3)), PAIR),
    "transpose as reshape": (
        lambda g, x: g.Transpose(x, SWAP),
        lambda g, x: g.Reshape(x, g.ReverseV2(g.Shape(x), [0])),
        FLOATS,
    ),
    "-1 beside 0": (
        lambda g, x, y, z: g.Reshape(g.Reshape(x, y), z),
        lambda g, x, y, z: g.Reshape(x, z),
        FLOATS,
        PAIR,
        PAIR,
    ),
    "one element of a constant": (lambda g, x: g.Mul(x, np.int32([1, 1, 2, 1])), itself, (I32, (None, 4))),
    "arithmetic on sizes": (
        lambda g, x: g.Shape(g.ConcatV2([x, x], ZERO)),
        lambda g, x: g.Mul(g.Shape(x), 2),
        FLOATS,
    ),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rewrite_gives_a_small_counterexample(name):
    verdict = assert_refuted(*WRONG[name])
    assert all(feed.size <= 16 for feed in verdict.feeds.values())


def test_each_weaker_claim_needs_its_option():
    plus_zero, times_zero = WRONG["x + 0"], WRONG["x * 0"]
    assert compare(*plus_zero, signed_zeros=False)[0] == Proof()
    assert compare(*times_zero, finite=True, signed_zeros=False)[0] == Proof()
    assert np.isfinite(assert_refuted(*times_zero, finite=True).feeds["x0"]).all()
    assert not np.isfinite(assert_refuted(*times_zero, signed_zeros=False).feeds["x0"]).all()


def test_only_the_values_of_the_first_graph_are_assumed_to_be_finite():
    def detour(g, x):
        return g.Mul(g.Mul(x, 2), 0.5)

    assert compare(detour, itself, FLOATS, finite=True)[0] == Proof()
    assert_refuted(itself, detour, FLOATS, finite=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (once("Relu"), lambda g, x: g.Abs(g.Relu(x))),
        (lambda g, x: g.Maximum(x, 0), lambda g, x: g.Maximum(0, x)),
        (once("Reciprocal"), lambda g, x: g.RealDiv(1, x)),
        (once("Sin"), once("Cos")),
        (lambda g, x: g.AddN([x, g.Abs(x), x]), lambda g, x: g.AddV2(g.AddV2(x, g.Abs(x)), x)),
    ],
)
def test_no_proof_relies_on_a_result_that_is_left_open(before, after):
    assert compare(before, after, FLOATS)[0] != Proof()


def test_an_unknown_rank_is_that_of_the_example_with_any_sizes():
    example = {"x0": np.ones((2, 2), np.float32)}
    verdict = assert_refuted(once("Squeeze"), itself, (F32, None), example=example)
    assert verdict.feeds["x0"].ndim == 2


def test_a_free_constant_stands_for_any_value():
    def scaled(factor):
        return module_of(
            lambda g, x: g.Mul(x, g.body.constant(np.int32(factor), name="c").outputs[0]), [INTEGERS]
        )

    def verdict(after, free):
        example = {"x0": np.ones((1, 1), np.int32)}
        return check_equivalence(scaled(1), after, ["out:0"], example=example, free_constants=free)

    assert verdict(module_of(itself, [INTEGERS]), []) == verdict(scaled(1), ["c"]) == Proof()
    found = verdict(module_of(itself, [INTEGERS]), ["c"])
    assert (found.feeds["x0"] * found.constants["c"] != found.feeds["x0"]).any()
    assert isinstance(verdict(scaled(2), ["c"]), Candidate)


UNDECIDED = {
    "MatMul has no SMT meaning": (lambda g, x: g.MatMul(x, x), itself, FLOATS),
    "RandomUniform has no SMT meaning": (lambda g, x: g.RandomUniform(x, dtype=F32), itself, PAIR),
    "string has no SMT meaning": (itself, itself, (DType.STRING, ())),
    "complex numbers": (twice("Neg"), itself, (DType.COMPLEX64, ())),
    "Pow: it has no SMT meaning for these types": (lambda g, x: g.Pow(x, 1), itself, INTEGERS),
    "number of its sizes or axes is not known": (once("Reshape"), itself, FLOATS, INDICES),
    "fails for every input": (lambda g, x: g.Reshape(x, [3]), itself, (F32, (2,))),
    "meet the assumptions": (lambda g, x: g.Div(x, 0), itself, INTEGERS),
    "only for huge sizes": (lambda g, x: g.Slice(x, [2**30], [-1]), itself, INDICES),
}


@pytest.mark.parametrize("reason", UNDECIDED)
def test_what_cannot_be_decided_has_a_reason(reason):
    assert reason in compare(*UNDECIDED[reason])[0].reason


def test_an_impossible_assumption_proves_nothing():
    assert isinstance(compare(lambda g, x: g.RealDiv(x, 0), itself, FLOATS, finite=True)[0], Undecided)


def test_the_effort_is_bounded(monkeypatch):
    def put_together(g, x, y):
        return g.AddV2(g.Mul(g.FloorDiv(x, y), y), g.FloorMod(x, y))

    monkeypatch.setattr(queries, "_STEPS_FOR_BITS", 10_000)
    assert compare(put_together, itself, (I64, ()), (I64, ()))[0] == Undecided(
        "z3 could not decide whether the elements are equal"
    )
    monkeypatch.setattr(paths, "_MAX_CASES", 2)
    assert compare(*RIGHT["an unknown axis"])[0] == Undecided("there are more than 2 cases")


def test_a_plugin_gives_a_meaning_by_a_decomposition_and_drops_one_with_a_kernel():
    with temporary_registrations():
        tfg.register_op(
            'name: "Twice" input_arg { name: "x" type: DT_INT32 } output_arg { name: "y" type: DT_INT32 }'
        )
        tfg.decomposition("Twice")(lambda g, x: g.AddV2(x, x))
        assert compare(once("Twice"), lambda g, x: g.Mul(x, 2), INTEGERS)[0] == Proof()
        tfg.kernel("AddV2")(lambda x, y: x - y)
        assert isinstance(compare(once("Twice"), lambda g, x: g.Mul(x, 2), INTEGERS)[0], Undecided)


def test_the_types_with_a_meaning():
    integers = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
    floats = {"float16", "bfloat16", "float32", "float64"}
    assert {str(dtype) for dtype in DType if has_meaning(dtype)} == {"bool", *integers, *floats}
