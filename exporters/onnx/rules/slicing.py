"""Ops that slice or reverse a tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes
from tfg_dialect.semantics.ops.geometry.strided_slice import strided_index

__all__: list[str] = []


@onnx_rule("Slice")
def slice_by_sizes(x: Value, begin: Value, size: Value) -> Value:
    def part(axis: int, start: Size, length: Size) -> slice:
        if isinstance(length, int):
            return slice(start, None if length == -1 else start + length)
        return slice(start, ox.select(length < 0, x.size(axis), start + length))

    starts, lengths = ox.elements_of(begin), ox.elements_of(size)
    return ox.pick(x, *map(part, range(x.rank), starts, lengths))


def _index(x: Value, bounds: Sequence[Value], masks: Sequence[int]) -> tuple[Any, ...]:
    begin, end, strides = map(ox.elements_of, bounds)
    return strided_index(x.rank, begin, end, strides, masks)


def _with_index(function: Callable[..., Value]) -> Callable[..., Value]:
    """The op has the three vectors of bounds as its second to fourth inputs."""

    def rule(
        *inputs: Value,
        begin_mask: int,
        end_mask: int,
        ellipsis_mask: int,
        new_axis_mask: int,
        shrink_axis_mask: int,
    ) -> Value:
        masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
        return function(inputs[0], partial(_index, bounds=inputs[1:4], masks=masks), *inputs[4:])

    return rule


@onnx_rule("StridedSlice")
@_with_index
def strided_slice(x: Value, index_for: Callable[[Value], Any]) -> Value:
    return ox.pick(x, *index_for(x))


def _update_slice(x: Value, index_for: Callable[[Value], Any], update: Value) -> Value:
    numbers = ox.reshape(ox.arange(ox.product(x.sizes)), x.sizes)
    places = ox.pick(numbers, *index_for(x))
    flat = (ox.reshape(tensor, [-1]) for tensor in (x, places, ox.broadcast_to(update, places.sizes)))
    return ox.reshape(op.ScatterElements(*flat), x.sizes)


onnx_rule("TensorStridedSliceUpdate")(_with_index(_update_slice))


@onnx_rule("StridedSliceGrad")
@_with_index
def strided_slice_gradient(shape: Value, index_for: Callable[[Value], Any], gradient: Value) -> Value:
    return _update_slice(ox.full(ox.elements_of(shape), 0, gradient.dtype), index_for, gradient)


onnx_rule("ReverseV2")(lambda x, axes: ox.reverse(x, distinct_axes(axes.integers(), x.rank)))
onnx_rule("Reverse")(lambda x, flags: ox.reverse(x, np.flatnonzero(flags.constant()).tolist()))


@onnx_rule("ReverseSequence")
def reverse_sequences(x: Value, lengths: Value, *, seq_dim: int, batch_dim: int) -> Value:
    """ONNX has the two axes first."""
    order = [batch_dim, seq_dim, *(axis for axis in range(x.rank) if axis not in (batch_dim, seq_dim))]
    turned = op.ReverseSequence(ox.transpose(x, order), ox.int64(lengths), batch_axis=0, time_axis=1)
    return ox.transpose(turned, [*map(order.index, range(x.rank))])


@onnx_rule("Roll")
def roll(x: Value, shifts: Value, axes: Value) -> Value:
    for shift, axis in zip(ox.elements_of(shifts), axes.integers(), strict=True):
        cut = -shift % ox.greater_of(x.size(axis), 1)
        parts = [ox.slice_axis(x, axis, cut, None), ox.slice_axis(x, axis, 0, cut)]
        x = ox.concatenate(parts, axis).with_shape(x.shape)
    return x
