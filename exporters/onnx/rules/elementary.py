"""Powers, logarithms, trigonometry and rounding."""

from __future__ import annotations

import math
from collections.abc import Callable

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import require

__all__ = ["expm1", "is_finite", "is_infinite", "log1p"]


def _same_as(op_type: str) -> Callable[[Value], Value]:
    return lambda x: getattr(op, op_type)(x)


for _name in (
    *("Exp", "Log", "Sqrt", "Floor", "Ceil"),
    *("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh"),
):
    onnx_rule(_name)(_same_as(_name))

onnx_rule("Rsqrt")(lambda x: op.Reciprocal(op.Sqrt(x)))
onnx_rule("Round", "Rint")(lambda x: x if x.dtype.is_integer else op.Round(x))
onnx_rule("IsNan")(lambda x: ~ox.equal(x, x) if x.dtype == DType.FLOAT64 and ox.opset() < 20 else op.IsNaN(x))


@onnx_rule("IsInf")
def is_infinite(x: Value) -> Value:
    return op.IsInf(x)


@onnx_rule("IsFinite")
def is_finite(x: Value) -> Value:
    return op.Abs(x) < math.inf


@onnx_rule("Log1p")
@ox.in_float32
def log1p(x: Value) -> Value:
    """The quotient makes up for what is lost in rounding `1 + x`."""
    rounded = x + 1
    corrected = op.Log(rounded) * (x / (rounded - 1))
    return ox.select(ox.equal(rounded, 1) | ox.equal(x, math.inf), x, corrected)


@onnx_rule("Expm1")
@ox.in_float32
def expm1(x: Value) -> Value:
    """Near zero the difference would lose all its digits, and the product loses none."""
    power = op.Exp(x)
    return ox.select(op.Abs(x) < 0.5, op.Tanh(x / 2) * (power + 1), power - 1)


@onnx_rule("Pow")
def power(x: Value, y: Value) -> Value:
    return _integer_power(x, y) if x.dtype.is_integer else op.Pow(x, y)


def _integer_power(x: Value, y: Value) -> Value:
    """By repeated squaring. ONNX Runtime's own goes through floats."""

    def take_bit(_: Value | None, total: Value, base: Value, exponent: Value) -> list[Value]:
        return [ox.select(ox.equal(exponent % 2, 1), total * base, total), base * base, exponent / 2]

    def has_bits(_total: Value, _base: Value, exponent: Value) -> Value:
        return ox.any_of(exponent > 0, range(exponent.rank))

    state = [(x * y) * 0 + 1, x, y]
    if y.known is None:
        return ox.loop(None, take_bit, state, condition=has_bits)[0]
    require(y.known.min(initial=0) >= 0, "integers cannot be raised to a negative power")
    for _ in range(int(y.known.max(initial=0)).bit_length()):
        state = take_bit(None, *state)
    return state[0]


def _has_sign_bit(x: Value) -> Value:
    return (x < 0) | (1 / x < 0)


@onnx_rule("Atan2")
@ox.in_float32
def angle(y: Value, x: Value) -> Value:
    across, up = op.Abs(x), op.Abs(y)
    slope = ox.select(ox.equal(up, across), ox.cast(up > 0, x.dtype), up / across)
    acute = op.Atan(slope)
    turned = ox.select(_has_sign_bit(x), math.pi - acute, acute)
    return ox.select(_has_sign_bit(y), -turned, turned)
