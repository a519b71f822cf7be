"""Ops that write elements or slices at given indices."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.rows import combine_rows, flat, flat_numbers, largest, put_rows
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__ = ["scatter"]


def _are_distinct(points: Value) -> bool:
    if points.known is not None:
        return len(np.unique(points.known, axis=0)) == len(points.known)
    return points.shape[0] == 1


def scatter(x: Value, indices: Value, updates: Value, reduction: str | None = None) -> Value:
    """The last axis of the `indices` has coordinates. Without a `reduction`, the last update of a place counts."""
    depth, batch = indices.known_size(-1), indices.rank - 1
    points = flat(ox.int64(indices), batch).with_shape([None, depth])
    updates = flat(updates, batch)
    if reduction is None and depth and _are_distinct(points):
        return op.ScatterND(x, points, updates)
    operands = flat(x, depth), flat_numbers(points, x.sizes[:depth]), updates
    rows = put_rows(*operands) if reduction is None else combine_rows(reduction, *operands)
    return rows if depth == 1 else ox.reshape(rows, x.sizes)


def _tensor_scatter(reduction: str | None, *, is_negated: bool = False) -> Callable[..., Value]:
    def update(x: Value, indices: Value, updates: Value, *, bad_indices_policy: str = "") -> Value:
        if bad_indices_policy == "IGNORE":
            raise Unsupported("ignoring bad indices is not implemented")
        return scatter(x, indices, -updates if is_negated else updates, reduction)

    return update


onnx_rule("TensorScatterUpdate")(_tensor_scatter(None))
onnx_rule("TensorScatterAdd", "ScatterNdNonAliasingAdd")(_tensor_scatter("add"))
onnx_rule("TensorScatterSub")(_tensor_scatter("add", is_negated=True))
onnx_rule("TensorScatterMax")(_tensor_scatter("max"))
onnx_rule("TensorScatterMin")(_tensor_scatter("min"))


@onnx_rule("ScatterNd")
def scatter_into_zeros(
    indices: Value, updates: Value, shape: Value, *, bad_indices_policy: str = ""
) -> Value:
    if updates.dtype == DType.STRING:
        raise Unsupported(
            "it concatenates strings that have the same index, which ONNX's scatter ops cannot do"
        )
    zeros = ox.full(ox.elements_of(shape), 0, updates.dtype)
    return _tensor_scatter("add")(zeros, indices, updates, bad_indices_policy=bad_indices_policy)


@onnx_rule("DynamicStitch", "ParallelDynamicStitch")
def stitch(*operands: Value) -> Value:
    """Finds out where each row comes from, and gathers it. One that no index names is zero."""
    all_indices, all_data = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    ids = ox.concatenate([flat(ox.int64(indices)) for indices in all_indices], 0)
    parts = [flat(data, indices.rank) for indices, data in zip(all_indices, all_data, strict=True)]
    zero_row = ox.full([1, *parts[0].sizes[1:]], 0, parts[0].dtype)
    origins = put_rows(ox.full([largest(ids, -1) + 1], -1, DType.INT64), ids, ox.arange(ids.size(0)))
    return op.Gather(ox.concatenate([*parts, zero_row], 0), origins)
