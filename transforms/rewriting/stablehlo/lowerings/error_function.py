"""Erf, Erfc and their inverses, from polynomials that are fitted to Python's functions on first use."""

from __future__ import annotations

import math
from functools import cache

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.export_support.formulas import polynomial
from tfg_dialect.semantics.ops.kernel_support.series import KNEE, central_series, fitted, tail_series
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, with_sign_of
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["erfinv"]

_SATURATED = 3.92
"""From here on, erf is 1 in float32."""


def _tail(x: Value) -> Value:
    """Erfc of the size of `x`."""
    t = KNEE / (KNEE + hlo.abs(x))
    return polynomial(t - 0.5, tail_series(x.dtype)) * t * hlo.exponential(-(x * x))


@lowering("Erfc")
@in_float32
def erfc(x: Value) -> Value:
    tail = _tail(x)
    return hlo.select(x < 0, 2 - tail, tail)


@cache
def _whole_series() -> list[float]:
    """The coefficients of erf(x) / x up to where float32 saturates, in 12 / (12 + x**2) - 1/2."""

    def quotient(centered: float) -> float:
        x = math.sqrt(12 / (centered + 0.5) - 12)
        return math.erf(x) / x

    return fitted(quotient, 9, 12 / (12 + _SATURATED**2) - 0.5, 0.5)


@lowering("Erf")
@in_float32
def erf(x: Value) -> Value:
    square = x * x
    if x.dtype == DType.FLOAT32:  # One formula without an exponential is accurate enough, and twice as quick.
        moderate = hlo.clamp(-1, x * polynomial(12 / (12 + square) - 0.5, _whole_series()), 1)
        return hlo.select(square < _SATURATED**2, moderate, hlo.sign(x))
    central = x * polynomial(square, central_series())
    return hlo.select(square < 1, central, with_sign_of(x, 1 - _tail(x)))


def _inverse(y: Value, rest: Value) -> Value:
    """Where erf is `y`, by Newton's method. `rest` is 1 - |y|, with the digits that `y` has lost."""
    inverse_slope = math.sqrt(math.pi) / 2  # Of erf at 0.
    log_rest = hlo.log(rest)
    central, tail = y * inverse_slope, hlo.sqrt(-log_rest)
    for _ in range(5 if y.dtype == DType.FLOAT64 else 4):
        square = central * central
        central -= (
            (central * polynomial(square, central_series()) - y) * hlo.exponential(square) * inverse_slope
        )
        # The logarithm of erfc is nearly a parabola, and does not underflow.
        t = KNEE / (KNEE + tail)
        scaled = polynomial(t - 0.5, tail_series(y.dtype)) * t
        tail += (hlo.log(scaled) - tail * tail - log_rest) * scaled * inverse_slope
    return hlo.select(rest > 0.5, central, with_sign_of(y, hlo.select(hlo.equal(rest, 0), math.inf, tail)))


@lowering("Erfinv")
@in_float32
def erfinv(y: Value) -> Value:
    return _inverse(y, 1 - hlo.abs(y))


@lowering("Ndtri")
@in_float32
def normal_quantile(p: Value) -> Value:
    return math.sqrt(2) * _inverse(2 * p - 1, 2 * hlo.minimum(p, 1 - p))
