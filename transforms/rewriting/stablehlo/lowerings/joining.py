"""Ops that join tensors, or take one apart."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import along, stack
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Pack")
def pack(*parts: Value, axis: int) -> Value:
    return stack(parts, axis)


@lowering("Unpack")
def unpack(x: Value, *, num: int, axis: int) -> list[Value]:
    return [along(x, positive_axis(axis, x.rank), i) for i in range(num)]


@lowering("ConcatV2")
def concat_v2(*operands: Value, result: StaticType) -> Value:
    *parts, axis = operands
    return hlo.concatenate(
        [part for part in parts if part.size], positive_axis(axis.integers()[0], result.rank)
    )


@lowering("Concat")
def concat(axis: Value, *parts: Value, result: StaticType) -> Value:
    return concat_v2(*parts, axis, result=result)


@lowering("Split")
def split(axis: Value, x: Value, *, results: Sequence[StaticType]) -> list[Value]:
    at = positive_axis(axis.integers()[0], x.rank)
    edges = accumulate((result.shape[at] for result in results), initial=0)
    return [along(x, at, slice(start, stop)) for start, stop in pairwise(edges)]


@lowering("SplitV")
def split_v(x: Value, lengths: Value, axis: Value, *, results: Sequence[StaticType]) -> list[Value]:
    return split(axis, x, results=results)
