"""Tensor lists. They are values: every change makes a new list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.types import fits
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.kernels.limits import limit_elements, limit_items
from tfg_dialect.semantics.kernels.operands import require_in_range, scalar, vector, zeros
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.values import Array, PartialShape, TensorList

__all__ = ["merge_partial", "zero_item"]


def _partial_shape(shape: Array) -> PartialShape:
    if shape.ndim == 0:
        require(shape == -1, "a scalar element shape must be -1")
        return None
    require((shape >= -1).all(), "a size is negative")
    return tuple(None if size == -1 else size for size in vector(shape))


def merge_partial(a: PartialShape, b: PartialShape) -> PartialShape:
    if a is None or b is None:
        return b if a is None else a
    require(
        len(a) == len(b) and all(None in (m, n) or m == n for m, n in zip(a, b, strict=True)),
        f"element shapes {a} and {b} differ",
    )
    return tuple(n if m is None else m for m, n in zip(a, b, strict=True))


def zero_item(shape: PartialShape, dtype: DType) -> Array:
    """What an item reads as before it is set."""
    if shape is None or None in shape:
        raise KernelError(f"the element shape {shape} is not fully known")
    return zeros(shape, dtype.numpy)


def _element_shape(items: TensorList, hint: Array, among: Sequence[Array | None]) -> PartialShape:
    shape = merge_partial(items.element_shape, _partial_shape(hint))
    if shape is None or None in shape:
        return reduce(merge_partial, (item.shape for item in among if item is not None), shape)
    return shape


def _require_dtype(items: TensorList, dtype: DType) -> None:
    require(items.dtype is dtype, f"the list holds {items.dtype}, not {dtype}")


def _checked(items: TensorList, item: Any) -> Array:
    if not isinstance(item, np.ndarray):
        raise Unsupported("lists of lists or of resources are not implemented")
    require(item.dtype == items.dtype.numpy, f"the list holds {items.dtype}, not {item.dtype}")
    require(fits(item.shape, items.element_shape), f"shape {item.shape} is not {items.element_shape}")
    return item


def _unset(count: int) -> tuple[None, ...]:
    limit_items(count)
    return (None,) * count


def _extended(items: TensorList, length: int) -> list[Array | None]:
    """The items, followed by unset ones up to this length."""
    require(items.capacity is None or length <= items.capacity, "the list is full")
    return [*items.items, *_unset(length - len(items.items))]


def _rows(x: Array) -> tuple[Array, ...]:
    require(x.ndim >= 1, "the tensor must have an axis")
    limit_items(len(x))
    return tuple(x[i, ...] for i in range(len(x)))


@kernel("EmptyTensorList", exact=True)
def empty(element_shape: Array, capacity: Array, *, element_dtype: DType) -> TensorList:
    limit = scalar(capacity)
    return TensorList(element_dtype, _partial_shape(element_shape), (), None if limit == -1 else limit)


@kernel("TensorListReserve", exact=True)
def reserve(element_shape: Array, length: Array, *, element_dtype: DType) -> TensorList:
    require(scalar(length) >= 0, "the length is negative")
    return TensorList(element_dtype, _partial_shape(element_shape), _unset(scalar(length)))


@kernel("TensorListFromTensor", exact=True)
def from_tensor(x: Array, element_shape: Array, *, element_dtype: DType) -> TensorList:
    shape = _partial_shape(element_shape)
    require(fits(x.shape[1:], shape), f"the rows of {x.shape} are not {shape}")
    return TensorList(element_dtype, shape, _rows(x))


@kernel("TensorListLength", exact=True, takes_handles=True)
def length(items: TensorList) -> Array:
    return np.array(len(items.items), np.int32)


@kernel("TensorListElementShape", exact=True, takes_handles=True)
def element_shape(items: TensorList, *, shape_type: DType) -> Array:
    shape = items.element_shape
    return np.array(
        -1 if shape is None else [-1 if size is None else size for size in shape], shape_type.numpy
    )


@kernel("TensorListResize", exact=True, takes_handles=True)
def resize(items: TensorList, length: Array) -> TensorList:
    count = scalar(length)
    require(count >= 0, "the length is negative")
    return replace(items, items=items.items[:count] + _unset(count - len(items.items)))


@kernel("TensorListPushBack", exact=True, takes_handles=True)
def push_back(items: TensorList, item: Array) -> TensorList:
    require(items.capacity is None or len(items.items) < items.capacity, "the list is full")
    return replace(items, items=(*items.items, _checked(items, item)))


@kernel("TensorListPopBack", exact=True, takes_handles=True)
def pop_back(items: TensorList, hint: Array, *, element_dtype: DType) -> tuple[TensorList, Array]:
    _require_dtype(items, element_dtype)
    require(items.items, "the list is empty")
    last = items.items[-1]
    if last is None:
        last = zero_item(_element_shape(items, hint, ()), element_dtype)
    return replace(items, items=items.items[:-1]), last


@kernel("TensorListGetItem", exact=True, takes_handles=True)
def get_item(items: TensorList, index: Array, hint: Array, *, element_dtype: DType) -> Array:
    _require_dtype(items, element_dtype)
    require_in_range(index, len(items.items))
    item = items.items[scalar(index)]
    return zero_item(_element_shape(items, hint, items.items), element_dtype) if item is None else item


@kernel("TensorListSetItem", exact=True, takes_handles=True)
def set_item(
    items: TensorList, index: Array, item: Array, *, resize_if_index_out_of_bounds: bool = False
) -> TensorList:
    at = scalar(index)
    changed = _extended(items, at + 1 if resize_if_index_out_of_bounds else 0)
    require_in_range(index, len(changed))
    changed[at] = _checked(items, item)
    return replace(items, items=tuple(changed))


def _stacked(items: TensorList, chosen: Sequence[Array | None], hint: Array) -> Array:
    zero = zero_item(_element_shape(items, hint, chosen), items.dtype)
    limit_elements((len(chosen), *zero.shape))
    return np.stack([zero if item is None else item for item in chosen]) if chosen else zero[None][:0]


@kernel("TensorListStack", exact=True, takes_handles=True)
def stack(items: TensorList, hint: Array, *, element_dtype: DType, num_elements: int = -1) -> Array:
    _require_dtype(items, element_dtype)
    require(
        num_elements in (-1, len(items.items)), f"the list has {len(items.items)} items, not {num_elements}"
    )
    return _stacked(items, items.items, hint)


@kernel("TensorListGather", exact=True, takes_handles=True)
def gather(items: TensorList, indices: Array, hint: Array, *, element_dtype: DType) -> Array:
    _require_dtype(items, element_dtype)
    require_in_range(indices, len(items.items))
    return _stacked(items, [items.items[i] for i in vector(indices)], hint)


@kernel("TensorListScatterIntoExistingList", exact=True, takes_handles=True)
def scatter_into(items: TensorList, x: Array, indices: Array) -> TensorList:
    changed = _extended(items, int(indices.max(initial=-1)) + 1)
    require_in_range(indices, len(changed))
    for at, row in zip(vector(indices), _rows(x), strict=True):
        changed[at] = _checked(items, row)
    if any(item is None for item in changed[len(items.items) :]):
        raise Unsupported("TensorFlow leaves the gaps in a list that grows undefined")
    return replace(items, items=tuple(changed))


@kernel("TensorListScatterV2", exact=True)
def scatter(
    x: Array, indices: Array, element_shape: Array, length: Array, *, element_dtype: DType
) -> TensorList:
    count = scalar(length)
    if count == -1:
        count = int(indices.max(initial=-1)) + 1
    require_in_range(indices, count)
    return scatter_into(TensorList(element_dtype, _partial_shape(element_shape), _unset(count)), x, indices)
