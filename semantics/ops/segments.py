"""Running totals and segment sums."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.exactness import sums_without_rounding
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def _scan(ufunc: np.ufunc) -> Callable[..., Array]:
    @arithmetic
    def scan(x: Array, axis: Array, *, exclusive: bool = False, reverse: bool = False) -> Array:
        along = positive_axis(scalar(axis), x.ndim)
        order = slice(None, None, -1 if reverse else 1)
        rows = np.moveaxis(x, along, 0)[order]
        if exclusive:
            rows = np.concatenate([np.full_like(rows[:1], ufunc.identity), rows[:-1]])
        return np.moveaxis(ufunc.accumulate(rows, 0, x.dtype)[order], 0, along)

    return scan


define("Cumsum", kernel=_scan(np.add), types=NUMBERS, exact_if=sums_without_rounding, shape=like_first_input)
define("Cumprod", kernel=_scan(np.multiply), types=NUMBERS, shape=like_first_input)


@arithmetic
def unsorted_segment_sum(x: Array, ids: Array, count: Array) -> Array:
    """Rows with a negative id are dropped."""
    require(x.shape[: ids.ndim] == ids.shape, f"ids {ids.shape} do not fit {x.shape}")
    totals = zeros((scalar(count), *x.shape[ids.ndim :]), x.dtype)
    np.add.at(totals, ids[ids >= 0], x[ids >= 0])
    return totals


def unsorted_segment_sum_shape(x: TensorInfo, ids: TensorInfo, count: TensorInfo) -> SymbolicShape:
    return None if x.shape is None or ids.rank is None else (count.as_size(), *x.shape[ids.rank :])


define(
    "UnsortedSegmentSum",
    kernel=unsorted_segment_sum,
    types=NUMBERS,
    sized_by_values=True,
    shape=unsorted_segment_sum_shape,
)


def segment_sum(x: Array, ids: Array) -> Array:
    order = vector(ids)
    require(order == sorted(order) and (ids >= 0).all(), "the ids must be sorted and not negative")
    return unsorted_segment_sum(x, ids, np.array(max(order, default=-1) + 1))


def segment_sum_shape(x: TensorInfo, ids: TensorInfo) -> PartialShape:
    count = None if ids.integers is None else max(ids.integers, default=-1) + 1
    return None if x.shape is None else (count, *x.shape[1:])


define("SegmentSum", kernel=segment_sum, types=NUMBERS, shape=segment_sum_shape)
