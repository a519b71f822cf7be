"""Circular and hyperbolic functions, and their inverses."""

from __future__ import annotations

import math

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32, with_sign_of
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_LOG_2 = math.log(2)
_HUGE = 2.0**30
"""From here on, adding 1 to the square changes nothing."""

lowering("Sin")(lambda x: hlo.sine(x))
lowering("Cos")(lambda x: hlo.cosine(x))
lowering("Tan")(lambda x: hlo.tan(x))
lowering("Tanh")(lambda x: hlo.tanh(x))
lowering("Atan2")(lambda y, x: hlo.atan2(y, x))


def _require_real(x: Value) -> None:
    if x.dtype.is_complex:
        raise Unsupported("this inverse function is not implemented for complex numbers")


def _other_leg(x: Value) -> Value:
    """Of a right triangle whose hypotenuse is 1."""
    _require_real(x)
    return hlo.sqrt((1 - x) * (1 + x))


lowering("Asin")(in_float32(lambda x: hlo.atan2(x, _other_leg(x))))
lowering("Acos")(in_float32(lambda x: hlo.atan2(_other_leg(x), x)))


@lowering("Atan")
def arctangent(x: Value) -> Value:
    _require_real(x)
    return hlo.atan2(x, 1)


def _half_exponential(x: Value) -> Value:
    """Halving afterwards would overflow too early."""
    return hlo.exponential(x - _LOG_2)


@lowering("Sinh")
@in_float32
def hyperbolic_sine(x: Value) -> Value:
    near_zero = (hlo.exponential_minus_one(x) - hlo.exponential_minus_one(-x)) * 0.5
    return hlo.select(hlo.abs(x) < 10, near_zero, _half_exponential(x) - _half_exponential(-x))


@lowering("Cosh")
@in_float32
def hyperbolic_cosine(x: Value) -> Value:
    near_zero = (hlo.exponential(x) + hlo.exponential(-x)) * 0.5
    return hlo.select(hlo.abs(x) < 10, near_zero, _half_exponential(x) + _half_exponential(-x))


@lowering("Asinh")
@in_float32
def area_sine(x: Value) -> Value:
    _require_real(x)
    size, square = hlo.abs(x), x * x
    moderate = hlo.log_plus_one(size + square / (1 + hlo.sqrt(1 + square)))
    return with_sign_of(x, hlo.select(size < _HUGE, moderate, hlo.log(size) + _LOG_2))


@lowering("Acosh")
@in_float32
def area_cosine(x: Value) -> Value:
    _require_real(x)
    excess = x - 1
    moderate = hlo.log_plus_one(excess + hlo.sqrt(excess) * hlo.sqrt(x + 1))
    return hlo.select(x < _HUGE, moderate, hlo.log(x) + _LOG_2)


@lowering("Atanh")
@in_float32
def area_tangent(x: Value) -> Value:
    return (hlo.log_plus_one(x) - hlo.log_plus_one(-x)) * 0.5
