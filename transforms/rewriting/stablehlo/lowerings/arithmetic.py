"""Sums, differences and products, element by element."""

from __future__ import annotations

from functools import reduce

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import along_channels, sum_over
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

lowering("Add", "AddV2")(lambda x, y: x + y)
lowering("Sub")(lambda x, y: x - y)
lowering("Mul")(lambda x, y: x * y)
lowering("MulNoNan")(lambda x, y: hlo.select(hlo.equal(y, 0), 0, x * y))
lowering("Neg")(lambda x: -x)
lowering("Abs", "ComplexAbs")(lambda x: hlo.abs(x))
lowering("Square")(lambda x: x * x)


@lowering("Sign")
def sign(x: Value) -> Value:
    """StableHLO's sign of minus zero is minus zero."""
    return hlo.select(hlo.equal(x, 0), 0, hlo.sign(x))


@lowering("AddN")
def add_n(*terms: Value) -> Value:
    require(all(x.shape == terms[0].shape for x in terms), "the shapes of the terms differ")
    return reduce(hlo.add, terms)


@lowering("BiasAdd")
def bias_add(x: Value, bias: Value, *, data_format: str) -> Value:
    return x + along_channels(bias, x, data_format)


@lowering("BiasAddGrad")
def bias_add_grad(gradient: Value, *, data_format: str) -> Value:
    kept = channel_axis(data_format, gradient.rank)
    return sum_over(gradient, [axis for axis in range(gradient.rank) if axis != kept])
