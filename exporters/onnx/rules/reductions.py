"""Ops that combine the elements along some axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis

__all__ = ["running_sum"]

_Reducer = Callable[[Value, Sequence[int], bool], Value]


def _reduction(reducer: _Reducer) -> Callable[..., Value]:
    def reduce_axes(x: Value, axes: Value, *, keep_dims: bool) -> Value:
        return reducer(x, distinct_axes(axes.integers(), x.rank), keep_dims)

    return reduce_axes


def _sum(x: Value, axes: Sequence[int], keep_dims: bool) -> Value:
    wide = ox.cast(x, DType.INT64) if x.dtype == DType.UINT64 else x
    return ox.cast(ox.reduce("Sum", wide, axes, keep_dims=keep_dims), x.dtype)


def _mean(x: Value, axes: Sequence[int], keep_dims: bool) -> Value:
    if x.dtype.is_integer:  # TensorFlow sums in 64 bits.
        count = ox.greater_of(ox.product(map(x.size, axes)), 1)
        return ox.cast(_sum(ox.cast(x, DType.INT64), axes, keep_dims) / count, x.dtype)
    if x.rank >= 4 and sorted(axes) == [*range(2, x.rank)] and x.dtype != DType.FLOAT64:
        pooled = op.GlobalAveragePool(x)  # Runtimes have their quickest kernel for this.
        return pooled if keep_dims else ox.squeeze(pooled, *axes)
    return ox.reduce("Mean", x, axes, keep_dims=keep_dims)


def _by_onnx(kind: str) -> _Reducer:
    return lambda x, axes, keep_dims: ox.reduce(kind, x, axes, keep_dims=keep_dims)


@onnx_rule("Sum")
def total(x: Value, axes: Value, *, keep_dims: bool) -> Value:
    """In a gradient, the axes may depend on the sizes."""
    if axes.known is None and keep_dims and x.dtype.is_floating:
        summed = op.ReduceSum(x, ox.reshape(ox.int64(axes), [-1]), keepdims=1, noop_with_empty_axes=1)
        return summed.with_shape([None] * x.rank)
    return _reduction(_sum)(x, axes, keep_dims=keep_dims)


onnx_rule("Mean")(_reduction(_mean))
onnx_rule("Prod")(_reduction(_by_onnx("Prod")))
onnx_rule("Max")(_reduction(_by_onnx("Max")))
onnx_rule("Min")(_reduction(_by_onnx("Min")))
onnx_rule("Any")(_reduction(lambda x, axes, keep_dims: ox.any_of(x, axes, keep_dims=keep_dims)))
onnx_rule("All")(_reduction(lambda x, axes, keep_dims: ~ox.any_of(~x, axes, keep_dims=keep_dims)))


def _position_of(op_type: str) -> Callable[..., Value]:
    def position(x: Value, axis: Value, *, output_type: DType) -> Value:
        along = positive_axis(axis.integers()[0], x.rank)
        return ox.cast(getattr(op, op_type)(x, axis=along, keepdims=0), output_type)

    return position


onnx_rule("ArgMax")(_position_of("ArgMax"))
onnx_rule("ArgMin")(_position_of("ArgMin"))


def running_sum(x: Value, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Value:
    return op.CumSum(x, axis, exclusive=int(exclusive), reverse=int(reverse))


@onnx_rule("Cumsum")
def cumulative_sum(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
    return running_sum(x, positive_axis(axis.integers()[0], x.rank), exclusive=exclusive, reverse=reverse)


def _scan(combine: Callable[[Value, Value], Value], neutral: float) -> Callable[..., Value]:
    """Each round combines every element with the one that lies twice as far back as in the round before."""

    def scan(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
        along = positive_axis(axis.integers()[0], x.rank)
        length, flipped = x.size(along), [along] if reverse else []

        def delayed(values: Value, distance: Size) -> Value:
            margins = [(distance if i == along else 0, 0) for i in range(x.rank)]
            return ox.slice_axis(ox.pad(values, margins, neutral), along, 0, length)

        totals, _ = ox.loop(
            None,
            lambda _, totals, distance: [combine(delayed(totals, distance), totals), distance * 2],
            [ox.reverse(x, flipped), ox.as_value(1)],
            condition=lambda _, distance: distance < length,
        )
        return ox.reverse(delayed(totals, 1) if exclusive else totals, flipped)

    return ox.in_float32(scan)


def _log_add_exp(a: Value, b: Value) -> Value:
    most = op.Max(a, b)
    return ox.select(op.IsInf(most), most, most + op.Log(1 + op.Exp(-op.Abs(a - b))))


onnx_rule("Cumprod")(_scan(lambda a, b: a * b, 1))
onnx_rule("CumulativeLogsumexp")(_scan(_log_add_exp, -math.inf))
