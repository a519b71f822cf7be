"""Stateful random ops. They have TensorFlow's distributions, but the runtime chooses the numbers and the seed."""

from __future__ import annotations

import math

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.kernel_support.philox import MANTISSA_BITS
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.categorical import draw_classes
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.error_function import erfinv
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _standard(distribution: str, result: StaticType) -> Value:
    wide = DType.FLOAT64 if result.dtype == DType.FLOAT64 else DType.FLOAT32
    return hlo.rng(distribution, hlo.constant(0, wide), hlo.constant(1, wide), result.shape)


@lowering("RandomUniform")
def uniform(_shape: Value, *, result: StaticType) -> Value:
    samples = _standard("UNIFORM", result)
    if samples.dtype == result.dtype:
        return samples
    steps = 2 ** MANTISSA_BITS[result.dtype]  # On this grid nothing rounds up to 1.
    return hlo.convert(hlo.floor(samples * steps) / steps, result.dtype)


@lowering("RandomStandardNormal")
def normal(_shape: Value, *, result: StaticType) -> Value:
    return hlo.convert(_standard("NORMAL", result), result.dtype)


@lowering("RandomUniformInt")
def uniform_int(_shape: Value, low: Value, high: Value, *, result: StaticType) -> Value:
    return hlo.rng("UNIFORM", low, high, result.shape)


@lowering("TruncatedNormal")
def truncated_normal(_shape: Value, *, result: StaticType) -> Value:
    """By the inverse of the distribution function. Rounding must not reach the bound of two deviations."""
    samples = math.sqrt(2) * erfinv((2 * _standard("UNIFORM", result) - 1) * math.erf(math.sqrt(2)))
    bound = 2 - 2.0**-23
    return hlo.convert(hlo.clamp(-bound, samples, bound), result.dtype)


@lowering("Multinomial")
def multinomial(logits: Value, _count: Value, *, result: StaticType) -> Value:
    fractions = _standard("UNIFORM", StaticType(result.shape, DType.FLOAT64))
    return hlo.convert(draw_classes(logits, fractions), result.dtype)
