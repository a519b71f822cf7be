"""Writes and combines rows by their numbers, for scatters, segments and sparse tensors. It converts no op itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__ = ["combine_rows", "count_ids", "flat", "flat_numbers", "for_rows", "largest", "put_rows", "sort_ids"]

_REDUCTIONS = {"add": ("Add", 16), "mul": ("Mul", 16), "max": ("Max", 18), "min": ("Min", 18)}
"""Those of ScatterElements, each with its elementwise op and the first opset that has it."""


def flat(x: Value, rank: int | None = None) -> Value:
    """`x` with one axis in place of its first `rank` axes, or of all."""
    if rank is None or rank == x.rank:
        return x if x.rank == 1 else ox.reshape(x, [-1]).with_shape([ox.product(x.sizes)])
    return x if rank == 1 else ox.reshape(x, [ox.product(x.sizes[:rank]), *x.sizes[rank:]])


def for_rows(vector: Value, x: Value) -> Value:
    """A `vector` with an element for each row of `x`, in a shape that broadcasts against it."""
    return ox.unsqueeze(vector, *range(1, x.rank))


def largest(numbers: Value, least: int) -> Size:
    """The greatest in a vector of `numbers`, which may be empty, or `least` if that is greater."""
    if numbers.known is not None:
        return int(numbers.known.max(initial=least))
    return ox.reduce("Max", ox.concatenate([ox.int64(numbers), ox.vector([least])], 0), [0])


def flat_numbers(points: Value, sizes: Sequence[Size]) -> Value:
    """For each row of coordinates in a tensor of these `sizes`, its place in row-major order."""
    if len(sizes) == 1:
        return ox.squeeze(points, 1)
    if not sizes:
        return ox.full([points.size(0)], 0, DType.INT64)
    numbers = ox.pick(points, ..., 0)
    for axis in range(1, len(sizes)):
        numbers = numbers * sizes[axis] + ox.pick(points, ..., axis)
    return numbers


def sort_ids(ids: Value) -> Sequence[Value]:
    """The `ids` in rising order, and where each was. Equal ones keep their order."""
    if ids.shape == (0,):  # ONNX's checker refuses that.
        return ids, ids
    return [found.with_shape(ids.shape) for found in op.TopK(ids, ox.vector(ids.sizes), largest=0, outputs=2)]


def _scatter(x: Value, ids: Value, updates: Value, **attrs: str) -> Value:
    """ONNX Runtime's ScatterND has threads race for a row that is named twice. Its ScatterElements goes in order."""
    places = (
        ids if x.rank == 1 else op.Expand(for_rows(ids, x), ox.shape_of(updates)).with_shape(updates.shape)
    )
    return op.ScatterElements(x, places, updates, **attrs)


def put_rows(x: Value, ids: Value, updates: Value) -> Value:
    """`x` with the `updates` as its rows `ids`. Of several for one row, the last counts."""
    return _scatter(x, ids, updates)


def combine_rows(reduction: str, x: Value, ids: Value, updates: Value) -> Value:
    """`x` with each of the `updates` combined into its row of `ids`. The `reduction` is add, mul, max or min."""
    op_type, first_opset = _REDUCTIONS[reduction]
    if x.dtype in (
        DType.FLOAT16,
        DType.BFLOAT16,
        DType.BOOL,
    ):  # With these, reductions fail only at run time.
        wide, wide_updates = ox.cast(x, DType.FLOAT32), ox.cast(updates, DType.FLOAT32)
        return ox.cast(combine_rows(reduction, wide, ids, wide_updates), x.dtype)
    if ox.opset() >= first_opset:
        return _scatter(x, ids, updates, reduction=reduction)
    return _combine_by_sorting(getattr(op, op_type), x, ids, updates)


def _combine_by_sorting(combine: Callable[..., Value], x: Value, ids: Value, updates: Value) -> Value:
    """Each round doubles how far back a row's total reaches among those of its id. So the last has them all."""
    ids, order = sort_ids(ids)
    places = ox.arange(ids.size(0))

    def reaches(distance: Value) -> Value:
        return (places >= distance) & ox.equal(op.Gather(ids, op.Max(places - distance, 0)), ids)

    def extend(_: Value, totals: Value, distance: Value) -> list[Value]:
        extended = combine(op.Gather(totals, op.Max(places - distance, 0)), totals)
        return [ox.select(for_rows(reaches(distance), x), extended, totals), distance * 2]

    start = [op.Gather(updates, order), ox.as_value(1)]
    totals, _ = ox.loop(None, extend, start, condition=lambda _, distance: ox.any_of(reaches(distance), [0]))
    return put_rows(x, ids, combine(op.Gather(x, ids), totals))


def count_ids(ids: Value, count: Size) -> Value:
    """How often each number below `count` is among the `ids`."""
    return combine_rows("add", ox.full([count], 0, DType.INT64), ids, ox.full(ids.sizes, 1, DType.INT64))
