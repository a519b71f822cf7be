"""Ops about the order of the elements in a row. Where they put NaN is not defined, in TensorFlow either."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.elementary import is_finite
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__ = ["extremes", "upper_bound"]

_MAX_COMPARED_BOUNDARIES = 32


def extremes(x: Value, count: Size, *, largest: bool) -> Sequence[Value]:
    """So many of each row, in order, and their places. Of equal ones the earlier comes first."""
    if isinstance(count, int) and not count:  # ONNX's checker refuses that.
        return ox.slice_axis(x, -1, 0, 0), ox.full([*x.sizes[:-1], 0], 0, DType.INT64)
    # Uint64 has no kernel. With its highest bit flipped, it has the order of int64.
    keys = ox.cast(x, DType.INT64) + -(2**63) if x.dtype == DType.UINT64 else x
    values, places = op.TopK(keys, ox.vector([count]), largest=int(largest), outputs=2)
    return values if keys is x else op.GatherElements(x, places, axis=-1), places


@onnx_rule("TopKV2")
def top_k(x: Value, k: Value, *, results: Sequence[ResultType]) -> list[Value]:
    """It sorts even if any order would do."""
    values, places = extremes(x, ox.elements_of(k)[0], largest=True)
    return [values, ox.cast(places, results[1].dtype)]


@onnx_rule("NthElement")
def nth_element(x: Value, n: Value, *, reverse: bool) -> Value:
    return ox.pick(extremes(x, ox.elements_of(n)[0] + 1, largest=reverse)[0], ..., -1)


def _count(flags: Value) -> Value:
    return ox.reduce("Sum", ox.cast(flags, DType.INT32), [flags.rank - 1])


@onnx_rule("InTopKV2")
def in_top_k(predictions: Value, targets: Value, k: Value) -> Value:
    is_chosen = ox.equal(ox.unsqueeze(ox.int64(targets), 1), ox.positions(predictions, 1))
    chosen = ox.reduce("Sum", ox.select(is_chosen, predictions, 0), [1], keep_dims=True)
    is_valid = (_count(is_chosen) > 0) & (_count(~is_finite(predictions)) < 1)
    return is_valid & (ox.cast(_count(predictions > chosen), k.dtype) < k)


def _bisect(length: Size, values: Value, goes_right: Callable[[Value], Value]) -> Value:
    """Takes the steps that C++ takes, so that NaNs and rows that are not sorted give TensorFlow's answers too."""

    def halve(_: Value, first: Value, count: Value, most: Value) -> list[Value]:
        half = count / 2
        moves = goes_right(op.Min(first + half, length - 1)) & (count > 0)
        return [ox.select(moves, first + half + 1, first), ox.select(moves, count - half - 1, half), most / 2]

    most = ox.as_value(length)
    start = [ox.full(values.sizes, 0, DType.INT64), ox.broadcast_to(most, values.sizes), most]
    return ox.loop(None, halve, start, condition=lambda _first, _count, most: most > 0)[0]


def _bound(is_before: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    def search(rows: Value, values: Value, *, out_type: DType) -> Value:
        found = _bisect(
            rows.size(1), values, lambda at: is_before(op.GatherElements(rows, at, axis=1), values)
        )
        return ox.cast(found, out_type)

    return search


onnx_rule("LowerBound")(_bound(lambda middle, value: middle < value))
upper_bound = onnx_rule("UpperBound")(_bound(lambda middle, value: ~(value < middle)))


@onnx_rule("Bucketize")
def bucketize(x: Value, *, boundaries: Sequence[float]) -> Value:
    """The boundaries are float32, and so is an integer when it is compared with them. NaN is in the last bucket."""
    if not boundaries:
        return ox.full(x.sizes, 0, DType.INT32)
    x = x if x.dtype.is_floating else ox.cast(x, DType.FLOAT32)
    edges = ox.cast(ox.constant(boundaries, DType.FLOAT32), x.dtype)
    if len(boundaries) <= _MAX_COMPARED_BOUNDARIES:
        return len(boundaries) - _count(ox.unsqueeze(x, -1) < edges)
    return ox.cast(_bisect(len(boundaries), x, lambda at: ~(x < op.Gather(edges, at))), DType.INT32)
