"""The error function, the logarithm of the gamma function, and their relatives."""

from __future__ import annotations

import math
import operator
from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.export_support.formulas import polynomial
from tfg_dialect.semantics.ops.kernel_support.series import (
    DIGAMMA_SERIES,
    KNEE,
    LOG_GAMMA_SERIES,
    central_series,
    recurrence_steps,
    tail_series,
)

__all__ = ["erfinv"]


def _scaled_tail(size: Value) -> Value:
    """erfc(size) * exp(size**2)"""
    t = KNEE / (size + KNEE)
    return polynomial(t - 0.5, tail_series(size.dtype)) * t


def _tail(x: Value) -> Value:
    """Erfc of the size of `x`."""
    return _scaled_tail(op.Abs(x)) * op.Exp(-(x * x))


def _central_erf(x: Value) -> Value:
    return x * polynomial(x * x, central_series())


@onnx_rule("Erfc")
@ox.in_float32
def erfc(x: Value) -> Value:
    """`1 - Erf(x)` would lose all digits of the tail."""
    tail = _tail(x)
    return ox.select(x < 0, 2 - tail, tail)


@onnx_rule("Erf")
def erf(x: Value) -> Value:
    if x.dtype != DType.FLOAT64:
        return op.Erf(x)
    return ox.select(x * x < 1, _central_erf(x), op.Sign(x) * (1 - _tail(x)))


def _inverse_erf(y: Value, rest: Value) -> Value:
    """By Newton's method. `rest` is 1 - |y|, with the digits that `y` has lost."""
    inverse_slope, log_rest = math.sqrt(math.pi) / 2, op.Log(rest)

    def improve(_: Value, central: Value, tail: Value) -> list[Value]:
        # The logarithm of erfc is nearly a parabola, and does not underflow.
        scaled = _scaled_tail(tail)
        return [
            central - (_central_erf(central) - y) * op.Exp(central * central) * inverse_slope,
            tail + (op.Log(scaled) - tail * tail - log_rest) * scaled * inverse_slope,
        ]

    steps = 5 if y.dtype == DType.FLOAT64 else 4
    central, tail = ox.loop(steps, improve, [y * inverse_slope, op.Sqrt(-log_rest)])
    return ox.select(rest > 0.5, central, op.Sign(y) * ox.select(ox.equal(rest, 0), math.inf, tail))


@onnx_rule("Erfinv")
@ox.in_float32
def erfinv(y: Value) -> Value:
    return _inverse_erf(y, 1 - op.Abs(y))


onnx_rule("Ndtri")(ox.in_float32(lambda p: _inverse_erf(p * 2 - 1, op.Min(p, 1 - p) * 2) * math.sqrt(2)))


def _angle(x: Value) -> Value:
    """Pi times `x`, less the nearest multiple of pi."""
    return (x - op.Round(x)) * math.pi


def _is_whole(x: Value) -> Value:
    return ox.equal(x, op.Floor(x))


@onnx_rule("Lgamma")
@ox.in_float32
def log_gamma(x: Value) -> Value:
    """Stirling's series, after a recurrence has moved the argument to where that is accurate."""
    size, steps = op.Abs(x), recurrence_steps(x.dtype)
    is_small = size < steps
    z = ox.select(is_small, size + steps, size)
    skipped = ox.select(is_small, reduce(operator.mul, [size + i for i in range(1, steps)], size), 1)
    series = polynomial(op.Reciprocal(z * z), LOG_GAMMA_SERIES) / z
    direct = (z - 0.5) * (op.Log(z) - 1) + (math.log(math.tau) - 1) / 2 + series - op.Log(skipped)
    reflected = math.log(math.pi) - op.Log(op.Abs(op.Sin(_angle(x)))) - op.Log(size) - direct
    is_pole = ox.equal(size, math.inf) | (x <= 0) & _is_whole(x)
    is_root = ox.equal(x, 1) | ox.equal(x, 2)
    return ox.select(is_pole, math.inf, ox.select(is_root, 0, ox.select(x < 0, reflected, direct)))


@onnx_rule("Digamma")
@ox.in_float32
def digamma(x: Value) -> Value:
    positive, steps = ox.select(x < 0, 1 - x, x), recurrence_steps(x.dtype)
    z, skipped = positive + steps, reduce(operator.add, [op.Reciprocal(positive + i) for i in range(steps)])
    inverse_square = op.Reciprocal(z * z)
    direct = op.Log(z) - 0.5 / z - polynomial(inverse_square, DIGAMMA_SERIES) * inverse_square - skipped
    cotangent = op.Cos(_angle(x)) / op.Sin(_angle(x))  # ONNX Runtime has no Tan for float64.
    reflected = ox.select(_is_whole(x), math.nan, direct - cotangent * math.pi)
    return ox.select(ox.equal(x, 0), -math.inf, ox.select(x < 0, reflected, direct))
