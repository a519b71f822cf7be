"""The ops that give the same elements another shape or order."""

from __future__ import annotations

from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Reshape", "ExpandDims", "Squeeze")
def reshape(x: Value, *_: Value, result: StaticType) -> Value:
    return hlo.reshape(x, result.shape)


@lowering("Transpose")
def transpose(x: Value, permutation: Value) -> Value:
    return hlo.transpose(x, [axis % x.rank for axis in permutation.integers()])
