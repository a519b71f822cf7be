"""Thirty rules that look right and are not, each with a small graph in which it fires.

They were written before the check's inputs were chosen, so they measure those inputs. Do not drop one that the
check misses.
"""

from typing import NamedTuple

import numpy as np
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.rules import RulePass, const, op, rule, var, x, y, z

F16, F32, F64 = tfg.DType.FLOAT16, tfg.DType.FLOAT32, tfg.DType.FLOAT64
I32, I64, U8 = tfg.DType.INT32, tfg.DType.INT64, tfg.DType.UINT8
STRING = tfg.DType.STRING


class WrongRule(NamedTuple):
    rule: object
    build: object
    dtype: tfg.DType
    shape: tuple

    def module(self):
        """`build` gets a placeholder for each of its parameters after the sketch."""
        g = Sketch()
        names = self.build.__code__.co_varnames[1 : self.build.__code__.co_argcount]
        g.Identity(self.build(g, *(g.input(name, self.shape, self.dtype) for name in names)), name="out")
        return g.module

    def as_pass(self):
        return type("Wrong", (RulePass,), {"name": "wrong", "rules": (self.rule,)})()


WRONG_RULES = {}


def wrong(pattern, build, dtype=F32, shape=(None, None)):
    def register(function):
        WRONG_RULES[function.__name__] = WrongRule(rule(pattern)(function), build, dtype, shape)

    return register


def c(g, value, dtype=F32):
    return g.body.constant(value, dtype)


# Signs and scales.


@wrong(op.Abs(x), lambda g, a: g.Abs(a), I32)
def integers_are_positive(x):
    return x


@wrong(op.Relu6(x), lambda g, a: g.Relu6(a))
def relu6_is_relu(x):
    return op.Relu(x)


@wrong(op.FloorDiv(x, y), lambda g, a: g.FloorDiv(a, c(g, 4, I32)), I32)
def floor_division_truncates(x, y):
    return op.TruncateDiv(x, y)


@wrong(op.FloorMod(x, y), lambda g, a, b: g.FloorMod(a, b), I64)
def floor_mod_truncates(x, y):
    return op.TruncateMod(x, y)


@wrong(op.Softplus(x), lambda g, a: g.Softplus(a))
def softplus_overflows(x):
    return op.Log(op.AddV2(op.Exp(x), 1))


@wrong(op.Log1p(x), lambda g, a: g.Log1p(a))
def log1p_loses_small_numbers(x):
    return op.Log(op.AddV2(x, 1))


@wrong(op.Cast(op.Cast(x)), lambda g, a: g.Cast(g.Cast(a, DstT=U8), DstT=I32), I32)
def integers_fit_a_byte(x):
    return x


@wrong(op.Cast(op.Cast(x)), lambda g, a: g.Cast(g.Cast(a, DstT=F32), DstT=I64), I64)
def integers_fit_a_float(x):
    return x


# Sizes.


@wrong(op.Shape(op.Transpose(x, y)), lambda g, a: g.Shape(g.Transpose(a, c(g, [1, 0], I32))))
def transposing_keeps_the_shape(x):
    return op.Shape(x)


@wrong(op.AddV2(x, op.ZerosLike(y)), lambda g, a, b: g.AddV2(a, g.ZerosLike(b)))
def zeros_do_not_broadcast(x):
    return x


@wrong(op.Squeeze(op.ExpandDims(x, y)), lambda g, a: g.Squeeze(g.ExpandDims(a, c(g, 0, I32))))
def squeeze_undoes_expand(x):
    return x


@wrong(op.Mean(x, y), lambda g, a: g.Mean(a, c(g, 0, I32)))
def matrices_are_square(x, y):
    return op.RealDiv(op.Sum(x, y), op.Cast(op.Gather(op.Shape(x), np.int32(1)), DstT=F32))


@wrong(
    op.MaxPool(x, ksize=var("k"), strides=var("s"), padding="SAME"),
    lambda g, a: g.MaxPool(a, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="SAME"),
    shape=(1, None, None, 2),
)
def sizes_are_even(x, k, s):
    return op.MaxPool(x, ksize=k, strides=s, padding="VALID")


@wrong(
    op.Slice(x, y, z),
    lambda g, a: g.Slice(a, c(g, [0], I32), g.Minimum(g.Shape(a), c(g, 8, I32))),
    shape=(None,),
)
def vectors_are_short(x):
    return x


# NaN, infinities and signed zeros.


@wrong(op.Sub(x, x), lambda g, a: g.Sub(a, a))
def self_difference_is_zero(x):
    return op.ZerosLike(x)


@wrong(op.LogicalNot(op.Less(x, y)), lambda g, a, b: g.LogicalNot(g.Less(a, b)))
def comparisons_are_total(x, y):
    return op.GreaterEqual(x, y)


@wrong(op.IsFinite(x), lambda g, a: g.IsFinite(a))
def only_nan_is_not_finite(x):
    return op.LogicalNot(op.IsNan(x))


@wrong(op.Sub(0, x), lambda g, a: g.Sub(c(g, 0), a))
def zero_has_no_sign(x):
    return op.Neg(x)


@wrong(op.DivNoNan(x, y), lambda g, a, b: g.DivNoNan(a, b))
def divisors_are_not_zero(x, y):
    return op.RealDiv(x, y)


@wrong(op.Sqrt(op.Square(x)), lambda g, a: g.Sqrt(g.Square(a)))
def squares_do_not_overflow(x):
    return op.Abs(x)


# Extreme integers.


@wrong(op.Greater(op.AddV2(x, 1), y), lambda g, a, b: g.Greater(g.AddV2(a, c(g, 1, I32)), b), I32)
def sums_do_not_wrap(x, y):
    return op.GreaterEqual(x, y)


@wrong(op.Less(op.Neg(x), y), lambda g, a: g.Less(g.Neg(a), c(g, 0, I32)), I32)
def every_integer_has_a_negative(x, y):
    return op.Greater(x, y)


# Ties and halves.


@wrong(op.GreaterEqual(x, y), lambda g, a, b: g.GreaterEqual(a, b))
def floats_never_tie(x, y):
    return op.Greater(x, y)


@wrong(op.Less(x, y), lambda g, a: g.Less(a, c(g, 0.37)))
def thresholds_are_never_met(x, y):
    return op.LessEqual(x, y)


@wrong(op.Round(x), lambda g, a: g.Round(a))
def halves_round_up(x):
    return op.Floor(op.AddV2(x, 0.5))


@wrong(op.ArgMax(op.Relu(x), y), lambda g, a: g.ArgMax(g.Relu(a), c(g, 1, I32)), shape=(None, 16))
def relu_keeps_the_largest(x, y):
    return op.ArgMax(x, y)


# Branches, strings and narrow floats.


def rare_branch(g, a):
    sides = g.Switch(a, g.Equal(g.input("mode", (), I32), c(g, 42, I32))).outputs
    return g.Merge([sides[0], g.Elu(sides[1])])


@wrong(op.Elu(x), rare_branch)
def wrong_in_a_rare_branch(x):
    return op.Selu(x)


@wrong(op.StringLength(x, unit="UTF8_CHAR"), lambda g, a: g.StringLength(a, unit="UTF8_CHAR"), STRING)
def text_is_ascii(x):
    return op.StringLength(x)


@wrong(
    op.NotEqual(x, const("word")),
    lambda g, a: g.NotEqual(a, c(g, np.array(b"<pad>", object), STRING)),
    STRING,
)
def only_empty_strings_pad(x):
    return op.Greater(op.StringLength(x), 0)


@wrong(op.Cast(op.Cast(x)), lambda g, a: g.Cast(g.Cast(a, DstT=F32), DstT=F64), F64)
def doubles_fit_a_float(x):
    return x
