"""The logarithm of the gamma function, and its derivative.

Both use Stirling's series, after a recurrence has moved the argument to where that is accurate, and the
reflection formula for negative arguments. See Abramowitz and Stegun, 6.1.40 and 6.3.18.
"""

from __future__ import annotations

import math
from functools import reduce

from tfg_dialect.semantics.ops.export_support.formulas import polynomial
from tfg_dialect.semantics.ops.kernel_support.series import DIGAMMA_SERIES, LOG_GAMMA_SERIES, recurrence_steps
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _angle(x: Value) -> Value:
    """Pi times `x`, less the nearest multiple of pi."""
    return math.pi * (x - hlo.round_nearest_even(x))


@lowering("Lgamma")
@in_float32
def log_gamma(x: Value) -> Value:
    size, steps = hlo.abs(x), recurrence_steps(x.dtype)
    is_small = size < steps
    z = hlo.select(is_small, size + steps, size)
    skipped = hlo.select(is_small, reduce(hlo.multiply, [size + i for i in range(steps)]), 1)
    series = polynomial(1 / (z * z), LOG_GAMMA_SERIES) / z
    direct = (z - 0.5) * (hlo.log(z) - 1) + (math.log(math.tau) - 1) / 2 + series - hlo.log(skipped)
    reflected = math.log(math.pi) - hlo.log(hlo.abs(hlo.sine(_angle(x)))) - hlo.log(size) - direct
    is_pole = hlo.equal(size, math.inf) | (x <= 0) & hlo.equal(x, hlo.floor(x))
    is_root = hlo.equal(x, 1) | hlo.equal(x, 2)
    return hlo.select(is_pole, math.inf, hlo.select(is_root, 0, hlo.select(x < 0, reflected, direct)))


@lowering("Digamma")
@in_float32
def digamma(x: Value) -> Value:
    positive, steps = hlo.select(x < 0, 1 - x, x), recurrence_steps(x.dtype)
    z, skipped = positive + steps, reduce(hlo.add, [1 / (positive + i) for i in range(steps)])
    inverse_square = 1 / (z * z)
    series = polynomial(inverse_square, DIGAMMA_SERIES) * inverse_square
    direct = hlo.log(z) - 0.5 / z - series - skipped
    reflected = hlo.select(hlo.equal(x, hlo.floor(x)), math.nan, direct - math.pi / hlo.tan(_angle(x)))
    return hlo.select(hlo.equal(x, 0), -math.inf, hlo.select(x < 0, reflected, direct))
