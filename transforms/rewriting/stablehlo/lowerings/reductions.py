"""Ops that combine the elements along some axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.geometry.axes import distinct_axes, positive_axis
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.elementwise import kind_of
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import (
    greatest,
    is_nan,
    least,
    log_add_exp,
    sum_over,
    widened,
)
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["first_maximum", "running_sum"]


def _reduction(reducer: Callable[[Value, Sequence[int]], Value]) -> Callable[..., Value]:
    def reduce_axes(x: Value, axes: Value, *, result: StaticType) -> Value:
        dropped = distinct_axes(axes.integers(), x.rank)
        # With nothing to combine there is no arithmetic, so minus zero survives.
        is_trivial = all(x.shape[axis] == 1 for axis in dropped)
        return hlo.reshape(x if is_trivial else hlo.convert(reducer(x, dropped), x.dtype), result.shape)

    return reduce_axes


def _mean(x: Value, axes: Sequence[int]) -> Value:
    count = math.prod(x.shape[axis] for axis in axes)
    if x.dtype.is_integer:
        # TensorFlow sums in 64 bits. Fewer do where they cannot overflow.
        wide = DType.UINT64 if kind_of(x.dtype) == "u" else DType.INT64
        x = hlo.convert(x, DType.INT32 if count * greatest(x.dtype) < 2**30 else wide)
    return sum_over(widened(x), axes) / (count if x.dtype.is_floating else max(count, 1))


lowering("Sum")(_reduction(sum_over))
lowering("Mean")(_reduction(_mean))
lowering("Prod")(_reduction(lambda x, axes: hlo.reduce(widened(x), axes, hlo.multiply, 1)))
lowering("Max")(_reduction(lambda x, axes: hlo.reduce(x, axes, hlo.maximum, least(x.dtype))))
lowering("Min")(_reduction(lambda x, axes: hlo.reduce(x, axes, hlo.minimum, greatest(x.dtype))))
lowering("All")(_reduction(lambda x, axes: hlo.reduce(x, axes, hlo.and_, True)))
lowering("Any")(_reduction(lambda x, axes: hlo.reduce(x, axes, hlo.or_, False)))


def first_maximum(x: Value, axis: int) -> Value:
    """Its index. TensorFlow's search starts from the least finite value, so NaN never wins."""

    def better(a: Value, a_index: Value, b: Value, b_index: Value) -> list[Value]:
        keeps_a = (a > b) | (hlo.equal(a, b) & (a_index < b_index))
        return [hlo.select(keeps_a, a, b), hlo.select(keeps_a, a_index, b_index)]

    require(x.shape[axis], "an empty axis has no minimum or maximum")
    if x.dtype == DType.BOOL:
        x = hlo.convert(x, DType.INT8)
    floor = lowest(x.dtype.numpy)
    if x.dtype.is_floating:
        x = hlo.select(x > floor, x, floor)
    indices = hlo.iota(x.shape, axis, DType.INT32 if x.shape[axis] < 2**31 else DType.INT64)
    return hlo.reduce_together([x, indices], [axis], better, [floor, 0])[1]


@lowering("ArgMax")
def arg_max(x: Value, axis: Value, *, output_type: DType) -> Value:
    return hlo.convert(first_maximum(x, positive_axis(axis.integers()[0], x.rank)), output_type)


@lowering("ArgMin")
def arg_min(x: Value, axis: Value, *, output_type: DType) -> Value:
    return arg_max(-x if x.dtype.is_floating else ~x, axis, output_type=output_type)


_Combine = Callable[[Value, Value], Value]
_BLOCK = 16


def _delayed(x: Value, axis: int, neutral: float) -> Value:
    return hlo.pad(x, [(1, -1) if i == axis else (0, 0) for i in range(x.rank)], neutral)


def _running(x: Value, axis: int, combine: _Combine, neutral: float) -> Value:
    """One window over the whole axis would take quadratic time, so a long axis is cut into blocks."""
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if length <= _BLOCK:
        sizes = [length if i == axis else 1 for i in range(x.rank)]
        return hlo.reduce_window(x, sizes, combine, neutral, [(size - 1, 0) for size in sizes])
    padded = hlo.pad(x, [(0, -length % _BLOCK if i == axis else 0) for i in range(x.rank)], neutral)
    within = _running(hlo.reshape(padded, (*before, -1, _BLOCK, *after)), axis + 1, combine, neutral)
    outer = (slice(None),) * axis
    carried = _delayed(_running(within[(*outer, slice(None), -1)], axis, combine, neutral), axis, neutral)
    totals = combine(carried[(*outer, slice(None), None)], within)
    return hlo.reshape(totals, padded.shape)[(*outer, slice(length))]


def running_sum(x: Value, axis: int) -> Value:
    return _running(x, axis, hlo.add, 0)


def _running_product(x: Value, axis: int) -> Value:
    return _running(x, axis, hlo.multiply, 1)


def _running_log_sum_exp(x: Value, axis: int) -> Value:
    """In TensorFlow a NaN doubles the sum so far. That is not associative, so the doublings are factored out."""
    numbers = hlo.select(is_nan(x), -math.inf, x)
    has_begun = _running(numbers, axis, hlo.maximum, -math.inf) > -math.inf
    growth = running_sum(hlo.convert(is_nan(x) & has_begun, x.dtype), axis) * math.log(2)
    return _running(numbers - growth, axis, log_add_exp, -math.inf) + growth


def _scan(running: Callable[[Value, int], Value], neutral: float) -> Callable[..., Value]:
    def scan(x: Value, axis: Value, *, exclusive: bool, reverse: bool) -> Value:
        along = positive_axis(axis.integers()[0], x.rank)
        flipped = [along] if reverse else []
        totals = running(hlo.reverse(widened(x), flipped), along)
        totals = _delayed(totals, along, neutral) if exclusive else totals
        return hlo.convert(hlo.reverse(totals, flipped), x.dtype)

    return scan


lowering("Cumsum")(_scan(running_sum, 0))
lowering("Cumprod")(_scan(_running_product, 1))
lowering("CumulativeLogsumexp")(_scan(_running_log_sum_exp, -math.inf))
