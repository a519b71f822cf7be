"""Ops that join the items of a tensor list along their first axis, or cut a tensor into such items."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, fits
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import vector
from tfg_dialect.semantics.ops.kernel_support.sparse import splits_of
from tfg_dialect.semantics.ops.kernel_support.values import TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import item_shape, stacked_shape
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.lattice import join, merge_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.tensor_lists import (
    declared_shape,
    merge_element_shapes,
    new_list_info,
    partial_shape,
    zero_item,
)

__all__ = ["concatenate_items", "split_items"]


def concatenate_items(items: Sequence[Array], row_shape: Shape, dtype: DType) -> tuple[Array, Array]:
    """Also gives the length of each item."""
    require(
        all(item.ndim and fits(item.shape[1:], row_shape) for item in items),
        f"an item has no rows of {row_shape}",
    )
    limit_elements([sum(item.size for item in items)])
    joined = np.concatenate(items) if items else zero_item(row_shape, dtype)[None][:0]
    return joined, np.array([*map(len, items)], np.int64)


def split_items(x: Array, lengths: Array) -> list[Array]:
    require(x.ndim >= 1, "the tensor must have rank 1 or more")
    limit_items(lengths.size)
    require(sum(vector(lengths)) == len(x) and (lengths >= 0).all(), f"the lengths do not add up to {len(x)}")
    return [x[start:stop] for start, stop in itertools.pairwise(splits_of(lengths).tolist())]


def _concat(items: TensorList, hint: Shape, lengths: Sequence[int], dtype: DType) -> tuple[Array, Array]:
    """An item that is not set has the common length, or else the one that `lengths` gives it."""
    require(items.dtype is dtype, f"the list holds {items.dtype}, not {dtype}")
    require(hint != (), "scalars cannot be joined")
    if not all(isinstance(item, np.ndarray | None) for item in items.items):
        raise Unsupported("a tensor of several lists or resources is not implemented")
    present = [item for item in items.items if item is not None]
    row_shape, common = hint and hint[1:], None
    seen = {item.shape[:1] for item in present}
    if row_shape is None or None in row_shape:
        row_shape = reduce(merge_element_shapes, (item.shape[1:] for item in present), row_shape)
        common = present[0].shape[0] if len(seen) == 1 else None

    merge_element_shapes(row_shape, items.element_shape and items.element_shape[1:])

    def unset(index: int) -> Array:
        require(
            common is not None or index < len(lengths),
            f"item {index} is not set, and its length is not known",
        )
        return zero_item(
            None if row_shape is None else (lengths[index] if common is None else common, *row_shape), dtype
        )

    return concatenate_items(
        [unset(i) if item is None else item for i, item in enumerate(items.items)], row_shape, dtype
    )


def concat(items: TensorList, *, element_dtype: DType, element_shape: Shape = None) -> tuple[Array, Array]:
    return _concat(items, element_shape, (), element_dtype)


def concat_v2(items: TensorList, hint: Array, lengths: Array, *, element_dtype: DType) -> tuple[Array, Array]:
    return _concat(items, partial_shape(hint), vector(lengths), element_dtype)


def concat_shape(items: TensorInfo, *, element_shape: PartialShape = None) -> list[PartialShape]:
    declared = items.handle.declared if items.handle else None
    row = merge_partial(element_shape and element_shape[1:], declared and declared[1:])
    if (item := item_shape(items)) and (row is None or None in row):
        row = merge_partial(row, item[1:])
    return [stacked_shape(None, row), (items.handle.length if items.handle else None,)]


def concat_v2_shape(items: TensorInfo, hint: TensorInfo, lengths: TensorInfo) -> list[PartialShape]:
    return concat_shape(items, element_shape=declared_shape(hint))


define("TensorListConcat", kernel=concat, exact=True, takes_handles=True, shape=concat_shape)
define("TensorListConcatV2", kernel=concat_v2, exact=True, takes_handles=True, shape=concat_v2_shape)


def split(x: Array, element_shape: Array, lengths: Array, *, element_dtype: DType) -> TensorList:
    shape = partial_shape(element_shape)
    require(
        shape != () and fits(x.shape[1:], shape and shape[1:]),
        f"parts of a tensor of shape {x.shape} do not match the element shape {shape}",
    )
    items = split_items(x, lengths)
    if not all(fits(item.shape, shape) for item in items):
        raise Unsupported(f"a part does not have the length of the element shape {shape}")
    return TensorList(element_dtype, shape, tuple(items))


def split_shape(
    x: TensorInfo, element_shape: TensorInfo, lengths: TensorInfo, *, element_dtype: DType
) -> TensorInfo:
    rows = x.static_shape and (None, *x.static_shape[1:])
    return new_list_info(element_dtype, element_shape, lengths.dims(1)[0], rows)


define("TensorListSplit", kernel=split, exact=True, shape=split_shape)


def concat_lists(a: TensorList, b: TensorList, *, element_dtype: DType) -> TensorList:
    require(a.dtype is b.dtype is element_dtype, f"the lists do not both hold {element_dtype}")
    require(
        a.element_shape == b.element_shape, f"element shapes {a.element_shape} and {b.element_shape} differ"
    )
    limit_items(len(a.items) + len(b.items))
    return replace(a, items=a.items + b.items)


def concat_lists_shape(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    handle = join(a, b).handle
    return TensorInfo(merge_shapes(a.shape, b.shape), handle=handle and replace(handle, length=None))


define("TensorListConcatLists", kernel=concat_lists, exact=True, takes_handles=True, shape=concat_lists_shape)
