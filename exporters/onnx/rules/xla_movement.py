"""XLA's own ops that pad, gather, sort and align tensors."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.float_formulas import widened
from tfg_dialect.exporters.onnx.rules.ranking import extremes
from tfg_dialect.exporters.onnx.rules.rows import flat
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.errors import Unsupported

__all__ = ["dimension_numbers_of", "pad_and_dilate"]


def dimension_numbers_of(kind: str, attribute: str) -> Proto:
    from tfg_dialect.semantics.ops.xla import parse_numbers

    return parse_numbers(kind, attribute)


def _dilated(x: Value, axis: int, between: int, fill: Value | None) -> Value:
    margins = [(0, between if at == axis + 1 else 0) for at in range(x.rank + 1)]
    sizes = [size * (between + 1) if at == axis else size for at, size in enumerate(x.sizes)]
    return ox.slice_axis(
        ox.reshape(ox.pad(ox.unsqueeze(x, axis + 1), margins, fill), sizes), axis, 0, -between
    )


def pad_and_dilate(
    x: Value, margins: Sequence[tuple[Size, Size]], gaps: Sequence[int], fill: Value | None = None
) -> Value:
    """A negative margin cuts, and may also cut what the other side adds, which ONNX's Pad cannot."""
    for axis, between in enumerate(gaps):
        x = _dilated(x, axis, between, fill) if between else x
    padded = ox.pad(x, [(ox.greater_of(a, 0), ox.greater_of(b, 0)) for a, b in margins], fill)
    for axis, (before, after) in enumerate(margins):
        if isinstance(before, Value) or isinstance(after, Value) or min(before, after) < 0:
            stop = padded.size(axis) + ox.lesser_of(after, 0)
            padded = ox.slice_axis(padded, axis, ox.greater_of(-before, 0), stop)
    return padded


@onnx_rule("XlaPad")
def pad(x: Value, fill: Value, before: Value, after: Value, between: Value) -> Value:
    margins = [*zip(ox.elements_of(before), ox.elements_of(after), strict=True)]
    return pad_and_dilate(x, margins, between.integers(), fill)


@onnx_rule("XlaGather")
def gather(x: Value, starts: Value, lengths: Value, *, dimension_numbers: str) -> Value:
    """The axes that the `starts` index become one, from which ONNX's Gather takes whole rows."""
    numbers, window = dimension_numbers_of("Gather", dimension_numbers), ox.elements_of(lengths)
    if getattr(numbers, "operand_batching_dims", None):
        raise Unsupported("batching axes are not implemented")
    mapped, vector_axis = [*numbers.start_index_map], numbers.index_vector_dim
    points = ox.int64(starts)
    points = ox.unsqueeze(points, -1) if vector_axis == starts.rank else ox.move_axis(points, vector_axis, -1)
    batch = points.rank - 1
    places = None if mapped else ox.full(points.sizes[:-1], 0, DType.INT64)
    for column, axis in enumerate(mapped):
        start = op.Clip(ox.pick(points, ..., column), 0, ox.as_value(x.size(axis) - window[axis]))
        along = ox.unsqueeze(start, *range(batch, batch + column + 1)) + ox.arange(window[axis])
        places = along if places is None else ox.unsqueeze(places * x.size(axis), -1) + along
    x = ox.pick(x, *(slice(None if axis in mapped else window[axis]) for axis in range(x.rank)))
    order = [*mapped, *(axis for axis in range(x.rank) if axis not in mapped)]
    slices = op.Gather(flat(ox.transpose(x, order), len(mapped)), places)

    kept = [axis for axis in order if axis not in numbers.collapsed_slice_dims]
    slices = ox.squeeze(slices, *(batch + order.index(axis) for axis in numbers.collapsed_slice_dims))
    from_batch, from_window = iter(range(batch)), (batch + kept.index(axis) for axis in sorted(kept))
    return ox.transpose(
        slices,
        [next(from_window if axis in numbers.offset_dims else from_batch) for axis in range(slices.rank)],
    )


def _sorted_by(keys: Value, tensors: Sequence[Value]) -> list[Value]:
    _, order = extremes(keys, keys.size(-1), largest=False)
    return [op.GatherElements(x, order, axis=-1) for x in tensors]


@onnx_rule("XlaSort", "XlaKeyValueSort")
def sort(*tensors: Value) -> list[Value]:
    """It puts -0 before 0, and NaN last. ONNX cannot see the sign by which XLA puts some NaNs first."""
    keys = widened(tensors[0])
    if not keys.dtype.is_floating:
        return _sorted_by(keys, tensors)
    is_number = ox.equal(keys, keys)
    ranks, tie_breakers = ox.select(is_number, keys, math.inf), ox.select(is_number, 1 / keys, math.inf)
    ranks, *presorted = _sorted_by(tie_breakers, [ranks, *tensors])
    return _sorted_by(ranks, presorted)


@onnx_rule("XlaBroadcastHelper")
def align_ranks(x: Value, y: Value, axes: Value) -> list[Value]:
    """`axes` says which axes of the operand of higher rank those of the other stand for."""
    if not (places := axes.integers()):
        return [x, y]
    low, high = (x, y) if x.rank < y.rank else (y, x)
    sizes = [low.size(places.index(axis)) if axis in places else 1 for axis in range(high.rank)]
    return [ox.reshape(x, sizes), y] if x.rank < y.rank else [x, ox.reshape(y, sizes)]
