"""Rounding, and the kinds of floating-point numbers."""

from __future__ import annotations

import math

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import is_nan
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Floor")(lambda x: hlo.floor(x))
lowering("Ceil")(lambda x: hlo.ceil(x))
lowering("Round", "Rint")(lambda x: x if x.dtype.is_integer else hlo.round_nearest_even(x))
lowering("IsNan")(lambda x: is_nan(x))
lowering("IsInf")(lambda x: hlo.equal(hlo.abs(x), math.inf))
lowering("IsFinite")(lambda x: hlo.is_finite(x))
# StableHLO has no way to fail.
lowering("CheckNumerics", "CheckNumericsV2")(lambda x: x)
