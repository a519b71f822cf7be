"""Ops that make a tensor from a few numbers."""

from __future__ import annotations

from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import along, as_index
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Fill")
def fill(dims: Value, value: Value, *, result: StaticType) -> Value:
    return hlo.broadcast_to(hlo.reshape(value, ()), result.shape)


@lowering("Empty")
def empty(shape: Value, *, result: StaticType) -> Value:
    return hlo.full(result.shape, 0, result.dtype)


@lowering("BroadcastTo")
def broadcast_to(x: Value, shape: Value, *, result: StaticType) -> Value:
    return hlo.broadcast_to(x, result.shape)


@lowering("Range")
@in_float32
def range_of(start: Value, limit: Value, delta: Value, *, result: StaticType) -> Value:
    return start + hlo.iota(result.shape, 0, start.dtype) * delta


@lowering("LinSpace")
@in_float32
def lin_space(start: Value, stop: Value, num: Value, *, result: StaticType) -> Value:
    steps = result.shape[0] - 1
    if not steps:
        return start[None]
    return hlo.concatenate(
        [start + hlo.iota([steps], 0, start.dtype) * ((stop - start) / steps), stop[None]], 0
    )


@lowering("OneHot")
def one_hot(indices: Value, depth: Value, on: Value, off: Value, *, axis: int, result: StaticType) -> Value:
    axis, indices = positive_axis(axis, result.rank), as_index(indices)
    is_on = hlo.equal(along(indices, axis, None), hlo.iota(result.shape, axis, indices.dtype))
    return hlo.select(is_on, on, off)
