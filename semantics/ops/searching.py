"""Ops that find the positions of the largest or smallest, the true, or the distinct elements."""

from __future__ import annotations

import heapq
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import positive_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, widen
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, vector
from tfg_dialect.semantics.ops.kernel_support.type_sets import (
    BOOL,
    FLOATS,
    INDICES,
    NUMBERS,
    REALS,
    STRING,
    lowest,
    type_set,
)
from tfg_dialect.semantics.ops.reductions import reduction_shape
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    SymbolicShape,
    merge_shapes,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["top_k"]


def arg_max(x: Array, axis: Array, *, output_type: DType = DType.INT64) -> Array:
    along = positive_axis(scalar(axis), x.ndim)
    if x.dtype in FLOATS:
        # The search starts from the least finite value, so neither NaN nor minus infinity ever wins.
        x = np.fmax(widen(x), float(lowest(x.dtype)))
    return np.asarray(x.argmax(along)).astype(output_type.numpy)


define("ArgMax", kernel=arg_max, types=REALS | BOOL, exact=True, shape=reduction_shape)


def _descending(x: Array) -> Array:
    """Reverses the order of values without overflow."""
    return -x if x.dtype in FLOATS else ~x


def arg_min(x: Array, axis: Array, *, output_type: DType = DType.INT64) -> Array:
    return arg_max(_descending(x), axis, output_type=output_type)


define("ArgMin", kernel=arg_min, types=REALS | BOOL, exact=True, shape=reduction_shape)


def _heap_order(ranks: Array, count: int) -> list[int]:
    """The positions of the `count` lowest ranks, as TensorFlow's CPU kernel leaves them in its heap."""
    entries = [(-rank, position) for position, rank in enumerate(ranks.tolist())]
    heap = entries[:count]
    heapq.heapify(heap)
    for entry in entries[count:]:
        if entry > heap[0]:
            heapq.heappop(heap)
            heapq.heappush(heap, entry)
    return [position for _, position in heap]


def top_k(x: Array, k: Array, *, sorted: bool = True, index_type: DType = DType.INT32) -> tuple[Array, Array]:
    count = scalar(k)
    require(x.ndim >= 1 and 0 <= count <= x.shape[-1], f"cannot take {count} from shape {x.shape}")
    if (x != x).any():
        raise Unsupported("the place of NaN among the largest values is not defined")
    order = np.argsort(_descending(widen(x)), -1, kind="stable")
    if sorted or not x.size or count in (0, 1, x.shape[-1]):
        positions = order[..., :count]
    else:
        positions = np.apply_along_axis(_heap_order, -1, np.argsort(order, -1), count)
    return np.take_along_axis(x, positions, -1), positions.astype(index_type.numpy)


def top_k_shape(x: TensorInfo, k: TensorInfo) -> list[SymbolicShape]:
    return [None if x.shape is None else (*x.shape[:-1], k.as_size())] * 2


define(
    "TopKV2",
    kernel=top_k,
    types=REALS,
    exact=True,
    varies_by_runtime=lambda attrs: not attrs.get("sorted", True),
    shape=top_k_shape,
)


@arithmetic
def in_top_k(predictions: Array, targets: Array, k: Array) -> Array:
    require(
        predictions.ndim == 2 and targets.shape == predictions.shape[:1], "expected a target for each row"
    )
    chosen = targets[:, None] == np.arange(predictions.shape[1])
    larger = predictions > np.where(chosen, predictions, 0).sum(1, keepdims=True)
    return chosen.any(1) & np.isfinite(predictions).all(1) & (larger.sum(1) < scalar(k))


def in_top_k_shape(predictions: TensorInfo, targets: TensorInfo, k: TensorInfo) -> SymbolicShape:
    return merge_shapes(predictions.dims(2)[:1], targets.shape)


define("InTopKV2", kernel=in_top_k, types=type_set("float32"), exact=True, shape=in_top_k_shape)


def where(x: Array) -> Array:
    require(x.ndim >= 1, "the input must have rank 1 or more")
    return np.argwhere(widen(x)).astype(np.int64)


def where_shape(x: TensorInfo) -> PartialShape:
    return (None, x.rank)


define("Where", kernel=where, types=(NUMBERS | BOOL) - type_set("float16"), exact=True, shape=where_shape)


def unique(x: Array, *, out_idx: DType = DType.INT32) -> tuple[Array, Array]:
    """Values come in the order of their first appearance, and each NaN is distinct."""
    numbers: dict[Any, int] = {}
    positions = np.array([numbers.setdefault(key, len(numbers)) for key in vector(widen(x))], out_idx.numpy)
    return x[np.unique(positions, return_index=True)[1]], positions


def unique_shape(x: TensorInfo) -> list[PartialShape]:
    return [(None,), x.dims(1)]


define("Unique", kernel=unique, types=REALS | BOOL | STRING, exact=True, shape=unique_shape)


def list_diff(x: Array, y: Array, *, out_idx: DType = DType.INT32) -> tuple[Array, Array]:
    removed = set(vector(widen(y)))
    positions = np.array([i for i, key in enumerate(vector(widen(x))) if key not in removed], out_idx.numpy)
    return x[positions], positions


def list_diff_shape(x: TensorInfo, y: TensorInfo) -> list[SymbolicShape]:
    return [unknown_dims(1)] * 2


define("ListDiff", kernel=list_diff, types=REALS | STRING, exact=True, shape=list_diff_shape)


def invert_permutation(x: Array) -> Array:
    require(sorted(vector(x)) == list(range(x.size)), "the input is not a permutation")
    return np.argsort(x).astype(x.dtype)


define("InvertPermutation", kernel=invert_permutation, types=INDICES, exact=True, shape=like_first_input)
