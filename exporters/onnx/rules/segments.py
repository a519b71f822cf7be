"""Reductions over segments of rows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, count_ids, flat, for_rows, largest, put_rows
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest

__all__: list[str] = []


def _neutral(reduction: str, dtype: DType) -> Any:
    """What an unsorted segment without rows reduces to."""
    if reduction == "min":
        return np.iinfo(dtype.numpy).max if dtype.is_integer else -lowest(dtype.numpy)
    return lowest(dtype.numpy) if reduction == "max" else int(reduction == "mul")


def _start(reduction: str, x: Value, count: Size) -> Value:
    return ox.full([count, *x.sizes[1:]], _neutral(reduction, x.dtype), x.dtype)


def _unsorted(reduction: str) -> Callable[..., Value]:
    def reduce_segments(x: Value, ids: Value, count: Value) -> Value:
        x, ids, height = flat(x, ids.rank), flat(ox.int64(ids)), ox.elements_of(count)[0]
        if ids.known is not None and (ids.known >= 0).all():
            return combine_rows(reduction, _start(reduction, x, height), ids, x)
        # Rows with a negative id go to a spare segment before the others.
        totals = combine_rows(reduction, _start(reduction, x, height + 1), op.Max(ids + 1, 0), x)
        return ox.slice_axis(totals, 0, 1, None)

    return reduce_segments


def _sorted(reduction: str) -> Callable[..., Value]:
    def reduce_segments(x: Value, ids: Value) -> Value:
        ids = ox.int64(ids)
        count = largest(ids, -1) + 1
        if reduction in ("add", "mul"):
            return combine_rows(reduction, _start(reduction, x, count), ids, x)
        # The extreme of no rows is zero here. Any other segment starts from one of its own rows.
        return combine_rows(reduction, put_rows(_start("add", x, count), ids, x), ids, x)

    return reduce_segments


for _name, _reduction in {"Sum": "add", "Prod": "mul", "Max": "max", "Min": "min"}.items():
    onnx_rule(f"UnsortedSegment{_name}")(_unsorted(_reduction))
    onnx_rule(f"Segment{_name}")(_sorted(_reduction))


def _sums(x: Value, ids: Value, count: Value | None, divisor: Callable[[Value], Value] | None) -> Value:
    """`divisor` gets the size of each segment, or 1 for an empty one."""
    ids = ox.int64(ids)
    height = largest(ids, -1) + 1 if count is None else ox.elements_of(count)[0]
    totals = combine_rows("add", _start("add", x, height), ids, x)
    if divisor is None:
        return totals
    return totals / for_rows(divisor(ox.cast(op.Max(count_ids(ids, height), 1), x.dtype)), x)


onnx_rule("SegmentMean")(ox.in_float32(lambda x, ids: _sums(x, ids, None, lambda sizes: sizes)))


def _gathered(divisor: Callable[[Value], Value] | None) -> Callable[..., Value]:
    def reduce_segments(x: Value, indices: Value, ids: Value, count: Value | None = None) -> Value:
        # Only the chosen rows are widened, since `x` is often a large table.
        return ox.in_float32(lambda rows: _sums(rows, ids, count, divisor))(op.Gather(x, indices))

    return reduce_segments


onnx_rule("SparseSegmentSum", "SparseSegmentSumWithNumSegments")(_gathered(None))
onnx_rule("SparseSegmentMean", "SparseSegmentMeanWithNumSegments")(_gathered(lambda sizes: sizes))
onnx_rule("SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments")(_gathered(op.Sqrt))
