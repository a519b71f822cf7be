"""Builds transposes, reshapes, slices and the like. It folds constants, and omits steps that undo each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.sizes import are_known, as_value, elements_of, from_elements, vector
from tfg_dialect.exporters.onnx.values import Operand, Size, Value, constant, current_scope, op
from tfg_dialect.ir.types import Shape

__all__ = [
    "broadcast_to",
    "channels_first",
    "channels_last",
    "concatenate",
    "move_axis",
    "pad",
    "pick",
    "reshape",
    "reverse",
    "slice_axis",
    "split",
    "squeeze",
    "stack",
    "transpose",
    "unsqueeze",
]

_FAR = 2**63 - 1
_GREATEST_INT32 = 2**31 - 1
_RESHAPES = "Reshape", "Squeeze", "Unsqueeze"


def _is_stored(x: Value) -> bool:
    return x.known is not None and x.node is None


def transpose(x: Value, order: Sequence[int]) -> Value:
    """`x` with its axes in another `order`."""
    if (earlier := x.made_by("Transpose")) and (source := earlier.inputs[0]) is not None:
        x, order = source, [earlier.attrs["perm"][axis] for axis in order]
    if [*order] == sorted(order):
        return x
    return op.Transpose(x, perm=[*order]) if x.known is None else constant(x.known.transpose(order))


def move_axis(x: Value, source: int, target: int) -> Value:
    """`x` with the axis `source` at the place `target`."""
    order = [*range(x.rank)]
    order.insert(target % x.rank, order.pop(source))
    return transpose(x, order)


def channels_first(x: Value) -> Value:
    """The image `x` with its last axis after the batch."""
    return move_axis(x, -1, 1)


def channels_last(x: Value) -> Value:
    """The image `x` with its second axis at the end."""
    return move_axis(x, 1, -1)


def reshape(x: Value, sizes: Sequence[Size]) -> Value:
    """The elements of `x` in another shape. One of the `sizes` may be -1."""
    numbers = [size for size in sizes if isinstance(size, int)]
    if len(numbers) == len(sizes) and _is_stored(x):
        return constant(x.constant().reshape(numbers))
    shape = tuple(size if isinstance(size, int) and size >= 0 else None for size in sizes)
    while (
        not _is_surely(x, shape)
        and x.node
        and x.node.op_type in _RESHAPES
        and (source := x.node.inputs[0]) is not None
    ):
        x = source
    if _is_surely(x, shape):
        return x
    if (product := _product_without_reshapes(x, shape)) is not None:
        return product
    if len(numbers) == len(sizes) - 1 and all(size > 0 for size in numbers):
        sizes = [-1 if size is None else size for size in shape]
    # By default a zero stands for the size that the input has there.
    may_be_empty = not are_known(sizes) or 0 in numbers
    return op.Reshape(x, vector(sizes), **({"allowzero": 1} if may_be_empty else {})).with_shape(shape)


def _is_surely(x: Value, shape: Shape) -> bool:
    """For a `shape` that holds as many elements as `x`."""
    return shape is not None and shape == x.type.shape and shape.count(None) <= 1 and 0 not in shape


def _product_without_reshapes(x: Value, shape: tuple[int | None, ...]) -> Value | None:
    """TensorFlow applies a dense layer to a matrix of rows. ONNX's MatMul takes any leading axes."""
    product = x.made_by("MatMul")
    rows, weights = product.inputs if product and not x.is_shared else (None, None)
    flattening = None if rows is None else rows.made_by("Reshape")
    if flattening is None or weights is None or (source := flattening.inputs[0]) is None:
        return None
    if (
        weights.type.shape is None
        or weights.rank != 2
        or None in weights.shape
        or shape[-1:] != weights.shape[1:]
    ):
        return None
    return op.MatMul(source, weights) if _is_surely(source, (*shape[:-1], weights.shape[0])) else None


def unsqueeze(x: Value, *axes: int) -> Value:
    """`x` with new axes of size 1, which have the places `axes` in the result."""
    if _is_stored(x):
        return constant(np.expand_dims(x.constant(), axes))
    return op.Unsqueeze(x, sorted(axis % (x.rank + len(axes)) for axis in axes)) if axes else x


def squeeze(x: Value, *axes: int) -> Value:
    """`x` without its `axes` of size 1."""
    if _is_stored(x):
        return constant(np.squeeze(x.constant(), axes))
    return op.Squeeze(x, sorted(axis % x.rank for axis in axes)) if axes else x


def broadcast_to(x: Value, sizes: Sequence[Size]) -> Value:
    """Repeats `x` to fill a shape of these `sizes`."""
    if are_known(sizes) and x.type.shape == tuple(sizes):
        return x
    return op.Expand(x, vector(sizes)).with_shape(sizes)


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    """Joins the `parts` along an `axis`."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if all(map(_is_stored, parts)):
        return constant(np.concatenate([part.constant() for part in parts], axis))
    if first.rank == 1 and all(part.elements is not None or _is_stored(part) for part in parts):
        return from_elements([size for part in parts for size in elements_of(part)], first.dtype)
    return op.Concat(*parts, axis=axis % first.rank)


def stack(parts: Sequence[Value], axis: int) -> Value:
    """Joins the `parts` along a new `axis`."""
    if parts[0].rank == 0 and parts[0].dtype in (DType.INT32, DType.INT64):
        return from_elements([elements_of(part)[0] for part in parts], parts[0].dtype)
    return concatenate([unsqueeze(part, axis) for part in parts], axis)


def split(x: Value, sizes: Sequence[Size] | int, axis: int) -> list[Value]:
    """Cuts `x` along an `axis` into parts of these `sizes`, or into so many equal ones."""
    count, axis = sizes if isinstance(sizes, int) else len(sizes), axis % x.rank
    if count == 1:
        return [x]
    if isinstance(sizes, int):
        length = x.size(axis)
        if isinstance(length, Value) and current_scope().opset < 18:
            return op.Split(x, axis=axis, outputs=count)
        sizes = [length // count] * count
    parts = op.Split(x, vector(sizes), axis=axis, outputs=count)
    return [
        part.with_shape([*x.shape[:axis], size, *x.shape[axis + 1 :]])
        for part, size in zip(parts, sizes, strict=True)
    ]


def pad(x: Value, margins: Sequence[tuple[Size, Size]], value: Operand | None = None) -> Value:
    """Adds so many elements before and after each axis of `x`. By default their `value` is zero."""
    flat = [margin[side] for side in (0, 1) for margin in margins]
    if are_known(flat) and not any(flat):
        return x
    kept = [
        size if are_known(pair) and not any(pair) else None
        for size, pair in zip(x.shape, margins, strict=True)
    ]
    return op.Pad(x, vector(flat), value).with_shape(kept)


def reverse(x: Value, axes: Sequence[int]) -> Value:
    """`x` backwards along its `axes`."""
    axes = [axis % x.rank for axis in axes]
    return pick(x, *(slice(None, None, -1 if axis in axes else 1) for axis in range(x.rank)))


def slice_axis(x: Value, axis: int, start: Size | None, stop: Size | None, step: int = 1) -> Value:
    """The part of `x` from `start` to `stop` along one `axis`, as in Python."""
    return pick(x, *[slice(None)] * (axis % x.rank), slice(start, stop, step))


def pick(x: Value, *index: Any) -> Value:
    """`x[index]` as in NumPy, with positions, slices, None and `...`. Positions and bounds may be any `Size`."""
    gap = next((at for at, entry in enumerate(index) if entry is ...), len(index))
    skipped = x.rank - sum(entry is not None and entry is not ... for entry in index)
    index = (*index[:gap], *[slice(None)] * skipped, *index[gap + 1 :])
    entries = [entry for entry in index if entry is not None]
    bounds = [b for e in entries for b in ((e.start, e.stop, e.step) if isinstance(e, slice) else [e])]
    if not any(isinstance(bound, Value) for bound in bounds):
        if _is_stored(x):
            return constant(x.constant()[(*index, ...)])
        if x.elements is not None and len(index) == x.rank == 1:
            found = x.elements[index[0]]
            is_scalar = not isinstance(found, Sequence)
            return from_elements([found] if is_scalar else found, x.dtype, is_scalar=is_scalar)
    x = _sliced(x, {axis: entry for axis, entry in enumerate(entries) if isinstance(entry, slice)})
    for axis, entry in reversed([*enumerate(entries)]):
        if not isinstance(entry, slice):
            x = op.Gather(x, as_value(entry), axis=axis)
    remaining = [entry for entry in index if entry is None or isinstance(entry, slice)]
    return unsqueeze(x, *(axis for axis, entry in enumerate(remaining) if entry is None))


def _sliced(x: Value, slices: dict[int, slice]) -> Value:
    triples = {axis: triple for axis, entry in slices.items() if (triple := _bounds(x, axis, entry))}
    if not triples:
        return x
    starts, stops, steps = zip(*triples.values(), strict=True)
    is_dense = all(isinstance(step, int) and step == 1 for step in steps)
    part = op.Slice(x, vector(starts), vector(stops), [*triples], None if is_dense else vector(steps))
    return part.with_shape([None if axis in triples else size for axis, size in enumerate(x.shape)])


def _bounds(x: Value, axis: int, entry: slice) -> tuple[Size, Size, Size] | None:
    """Those of ONNX's Slice, or None if the whole axis is kept."""
    start, stop, step, length = (
        entry.start,
        entry.stop,
        1 if entry.step is None else entry.step,
        x.shape[axis],
    )
    if length is not None and not any(isinstance(bound, Value) for bound in (start, stop, step)):
        picked = range(length)[entry]
        if picked == range(length):
            return None
        return (picked.start, -_FAR if picked.stop < 0 else picked.stop, step) if picked else (0, 0, 1)
    if isinstance(step, int) and step > 0:
        is_whole = step == 1 and stop is None and (start is None or (isinstance(start, int) and start == 0))
        return None if is_whole else (0 if start is None else start, _FAR if stop is None else stop, step)
    # Going backwards, ONNX Runtime reads the greatest int32 or int64 as a stop before the first element.
    if isinstance(stop, Value) or (stop is not None and stop >= _GREATEST_INT32):
        stop = op.Min(as_value(stop), x.size(axis))
    is_forward = as_value(step) > 0
    stop = op.Where(is_forward, _FAR, as_value(-_FAR)) if stop is None else stop
    if start is None:
        return _plain(op.Where(is_forward, 0, as_value(-1))), _plain(stop), step
    # Going backwards from before the first element, ONNX would start at the first, and Python gives nothing.
    is_before = as_value(start + x.size(axis)) < 0
    return start, _plain(op.Where(is_before & ~is_forward, 0, as_value(stop))), step


def _plain(size: Size) -> Size:
    return size if isinstance(size, int) or size.known is None else int(size.known)
