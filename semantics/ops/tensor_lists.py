"""Ops on tensor lists. A list is immutable, so each change returns a new list."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, fits
from tfg_dialect.semantics.errors import KernelError, Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, scalar, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.values import TensorList
from tfg_dialect.semantics.ops.shape_support.common_rules import item_shape, one_item, stacked_shape
from tfg_dialect.semantics.ops.shape_support.dims import Element, PartialShape, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial, merge_partial
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_operand
from tfg_dialect.semantics.ops.shape_support.tensor_info import Handle, TensorInfo

__all__ = ["declared_shape", "merge_element_shapes", "new_list_info", "partial_shape", "zero_item"]


def partial_shape(shape: Array) -> Shape:
    if shape.ndim == 0:
        require(shape == -1, "a scalar element shape must be -1")
        return None
    require((shape >= -1).all(), "a size is negative")
    return tuple(None if size == -1 else size for size in vector(shape))


def empty(element_shape: Array, capacity: Array, *, element_dtype: DType) -> TensorList:
    limit = scalar(capacity)
    return TensorList(element_dtype, partial_shape(element_shape), (), None if limit == -1 else limit)


def declared_shape(element_shape: TensorInfo) -> PartialShape:
    """A scalar stands for an unknown rank, and -1 for any size."""
    flat = element_shape.flat() if element_shape.rank == 1 else None
    return None if flat is None else tuple(None if size == -1 else size for size in flat)


def new_list_info(
    dtype: DType, element_shape: TensorInfo, length: Element, rows: PartialShape = None
) -> TensorInfo:
    declared = declared_shape(element_shape)
    return TensorInfo((), handle=Handle(dtype, merge_partial(declared, rows), length, declared))


def empty_shape(element_shape: TensorInfo, capacity: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    """XLA takes the capacity for the length, and refuses a list that has none."""
    return new_list_info(element_dtype, element_shape, 0 if capacity.integer in (-1, 0) else None)


define("EmptyTensorList", kernel=empty, exact=True, shape=empty_shape)


def _unset(count: int) -> tuple[None, ...]:
    limit_items(count)
    return (None,) * count


def reserve(element_shape: Array, length: Array, *, element_dtype: DType) -> TensorList:
    require(scalar(length) >= 0, "the length is negative")
    return TensorList(element_dtype, partial_shape(element_shape), _unset(scalar(length)))


def reserve_shape(element_shape: TensorInfo, length: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    return new_list_info(element_dtype, element_shape, length.as_size())


define("TensorListReserve", kernel=reserve, exact=True, shape=reserve_shape)


def _rows(x: Array) -> tuple[Array, ...]:
    require(x.ndim >= 1, "the tensor must have rank 1 or more")
    limit_items(len(x))
    return tuple(x[i, ...] for i in range(len(x)))


def from_tensor(x: Array, element_shape: Array, *, element_dtype: DType) -> TensorList:
    shape = partial_shape(element_shape)
    require(
        fits(x.shape[1:], shape),
        f"the rows of a tensor of shape {x.shape} do not match the element shape {shape}",
    )
    return TensorList(element_dtype, shape, _rows(x))


def from_tensor_shape(x: TensorInfo, element_shape: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    rows = None if x.static_shape is None else x.static_shape[1:]
    return new_list_info(element_dtype, element_shape, x.shape[0] if x.shape else None, rows)


define("TensorListFromTensor", kernel=from_tensor, exact=True, shape=from_tensor_shape)


def length(items: TensorList) -> Array:
    return np.array(len(items.items), np.int32)


def _length(items: TensorInfo) -> Element:
    return items.handle.length if items.handle else None


def length_shape(items: TensorInfo) -> TensorInfo:
    return TensorInfo.of_elements(_length(items))


define("TensorListLength", kernel=length, exact=True, takes_handles=True, shape=length_shape)


def element_shape(items: TensorList, *, shape_type: DType) -> Array:
    return np.array(shape_operand(items.element_shape), shape_type.numpy)


def element_shape_shape(items: TensorInfo) -> SymbolicShape:
    """A list made with an element shape of unknown rank answers with a scalar."""
    declared = items.handle.declared if items.handle else None
    return None if declared is None else (len(declared),)


define(
    "TensorListElementShape", kernel=element_shape, exact=True, takes_handles=True, shape=element_shape_shape
)


def resize(items: TensorList, length: Array) -> TensorList:
    count = scalar(length)
    require(count >= 0, "the length is negative")
    return replace(items, items=items.items[:count] + _unset(count - len(items.items)))


def _with_length(items: TensorInfo, length: Element) -> TensorInfo:
    return TensorInfo((), handle=items.handle and replace(items.handle, length=length))


def _with_item(items: TensorInfo, item: PartialShape, length: Element) -> TensorInfo:
    """The runtime holds a new item to the declared shape at most, never to that of the other items."""
    if items.handle is None:
        return TensorInfo(())
    shape = join_partial(items.handle.shape, item)
    return TensorInfo((), handle=replace(items.handle, shape=shape, length=length))


def _accepted(items: TensorInfo, item: PartialShape = None) -> PartialShape:
    """The shape of an item that was checked against the declared one."""
    return merge_partial(items.handle.declared if items.handle else None, item)


def resize_shape(items: TensorInfo, length: TensorInfo) -> TensorInfo:
    return _with_item(items, _accepted(items), length.as_size())


define("TensorListResize", kernel=resize, exact=True, takes_handles=True, shape=resize_shape)


def _checked(items: TensorList, item: Any) -> Any:
    if not isinstance(item, np.ndarray):
        held = DType.VARIANT if isinstance(item, TensorList) else DType.RESOURCE
        require(items.dtype is held, f"the list holds {items.dtype}, not {held}")
        return item
    # Loops come here in each iteration, and spelling out a dtype for `require` is slow.
    if item.dtype != items.dtype.numpy:
        raise KernelError(f"the list holds {items.dtype}, not {item.dtype}")
    if item.shape != items.element_shape:
        require(
            fits(item.shape, items.element_shape),
            f"shape {item.shape} does not match the element shape {items.element_shape}",
        )
    return item


def push_back(items: TensorList, item: Array) -> TensorList:
    require(items.capacity is None or len(items.items) < items.capacity, "the list is full")
    return replace(items, items=(*items.items, _checked(items, item)))


def push_back_shape(items: TensorInfo, item: TensorInfo) -> TensorInfo:
    return _with_item(items, _accepted(items, item.static_shape), None)


define("TensorListPushBack", kernel=push_back, exact=True, takes_handles=True, shape=push_back_shape)


def _require_dtype(items: TensorList, dtype: DType) -> None:
    require(items.dtype is dtype, f"the list holds {items.dtype}, not {dtype}")


def zero_item(shape: Shape, dtype: DType) -> Array:
    """What an item reads as before it is set."""
    if shape is None or None in shape:
        raise KernelError(f"the element shape {shape} is not fully known")
    return zeros(shape, dtype.numpy)


def merge_element_shapes(a: Shape, b: Shape) -> Shape:
    if a is None or b is None:
        return b if a is None else a
    require(
        len(a) == len(b) and all(None in (m, n) or m == n for m, n in zip(a, b, strict=True)),
        f"element shapes {a} and {b} differ",
    )
    return tuple(n if m is None else m for m, n in zip(a, b, strict=True))


def _element_shape(items: TensorList, hint: Array, among: Sequence[Array | None]) -> Shape:
    shape = merge_element_shapes(items.element_shape, partial_shape(hint))
    if shape is None or None in shape:
        return reduce(
            merge_element_shapes, (getattr(item, "shape", ()) for item in among if item is not None), shape
        )
    return shape


def pop_back(items: TensorList, hint: Array, *, element_dtype: DType) -> tuple[TensorList, Array]:
    _require_dtype(items, element_dtype)
    require(items.items, "the list is empty")
    last = items.items[-1]
    if last is None:
        last = zero_item(_element_shape(items, hint, ()), element_dtype)
    return replace(items, items=items.items[:-1]), last


def pop_back_shape(items: TensorInfo, hint: TensorInfo) -> list[TensorInfo | PartialShape]:
    """The hint is only for an item that was never set."""
    return [_with_length(items, None), item_shape(items)]


define("TensorListPopBack", kernel=pop_back, exact=True, takes_handles=True, shape=pop_back_shape)


def get_item(items: TensorList, index: Array, hint: Array, *, element_dtype: DType) -> Array:
    _require_dtype(items, element_dtype)
    require_in_range(index, len(items.items))
    item = items.items[scalar(index)]
    return zero_item(_element_shape(items, hint, items.items), element_dtype) if item is None else item


define("TensorListGetItem", kernel=get_item, exact=True, takes_handles=True, shape=one_item)


def _extended(items: TensorList, length: int) -> list[Array | None]:
    """The items, followed by unset ones up to this length."""
    require(items.capacity is None or length <= items.capacity, "the list is full")
    return [*items.items, *_unset(length - len(items.items))]


def set_item(
    items: TensorList, index: Array, item: Array, *, resize_if_index_out_of_bounds: bool = False
) -> TensorList:
    at = scalar(index)
    changed = _extended(items, at + 1 if resize_if_index_out_of_bounds else 0)
    require_in_range(index, len(changed))
    changed[at] = _checked(items, item)
    return TensorList(items.dtype, items.element_shape, tuple(changed), items.capacity)


def set_item_shape(
    items: TensorInfo, index: TensorInfo, item: TensorInfo, *, resize_if_index_out_of_bounds: bool = False
) -> TensorInfo:
    if resize_if_index_out_of_bounds:
        return _with_item(items, _accepted(items), None)
    return _with_item(items, _accepted(items, item.static_shape), _length(items))


define("TensorListSetItem", kernel=set_item, exact=True, takes_handles=True, shape=set_item_shape)


def _stacked(items: TensorList, chosen: Sequence[Array | None], hint: Array) -> Array:
    if not all(isinstance(item, np.ndarray | None) for item in chosen):
        raise Unsupported("a tensor of several lists or resources is not implemented")
    zero = zero_item(_element_shape(items, hint, chosen), items.dtype)
    limit_elements((len(chosen), *zero.shape))
    return np.stack([zero if item is None else item for item in chosen]) if chosen else zero[None][:0]


def stack(items: TensorList, hint: Array, *, element_dtype: DType, num_elements: int = -1) -> Array:
    _require_dtype(items, element_dtype)
    require(
        num_elements in (-1, len(items.items)), f"the list has {len(items.items)} items, not {num_elements}"
    )
    return _stacked(items, items.items, hint)


def _stacked_shape(items: TensorInfo, count: Element, hint: TensorInfo) -> PartialShape:
    """The items add to what is declared and hinted only if there is one."""
    item, has_items = _accepted(items, declared_shape(hint)), isinstance(count, int) and count > 0
    must_ask_items = hint.integers is not None and (item is None or None in item)
    return stacked_shape(count, item_shape(items, item) if has_items or must_ask_items else item)


def stack_shape(items: TensorInfo, hint: TensorInfo, *, num_elements: int = -1) -> PartialShape:
    length = merge_dims(_length(items), None if num_elements == -1 else num_elements)
    return _stacked_shape(items, length, hint)


define("TensorListStack", kernel=stack, exact=True, takes_handles=True, shape=stack_shape)


def gather(items: TensorList, indices: Array, hint: Array, *, element_dtype: DType) -> Array:
    _require_dtype(items, element_dtype)
    require_in_range(indices, len(items.items))
    return _stacked(items, [items.items[i] for i in vector(indices)], hint)


def gather_shape(items: TensorInfo, indices: TensorInfo, hint: TensorInfo) -> PartialShape:
    return _stacked_shape(items, indices.dims(1)[0], hint)


define("TensorListGather", kernel=gather, exact=True, takes_handles=True, shape=gather_shape)


def scatter_into(items: TensorList, x: Array, indices: Array) -> TensorList:
    changed = _extended(items, int(indices.max(initial=-1)) + 1)
    require_in_range(indices, len(changed))
    for at, row in zip(vector(indices), _rows(x), strict=True):
        changed[at] = _checked(replace(items, element_shape=None), row)  # TensorFlow checks only the type.
    if any(item is None for item in changed[len(items.items) :]):
        raise Unsupported("TensorFlow leaves the gaps in a list that grows undefined")
    return replace(items, items=tuple(changed))


def scatter_into_shape(items: TensorInfo, x: TensorInfo, indices: TensorInfo) -> TensorInfo:
    grown = _with_item(items, _accepted(items), None)
    return _with_item(grown, x.static_shape and x.static_shape[1:], None)


define(
    "TensorListScatterIntoExistingList",
    kernel=scatter_into,
    exact=True,
    takes_handles=True,
    shape=scatter_into_shape,
)


def scatter(
    x: Array, indices: Array, element_shape: Array, length: Array | None = None, *, element_dtype: DType
) -> TensorList:
    count = -1 if length is None else scalar(length)
    if count == -1:
        count = int(indices.max(initial=-1)) + 1
    require_in_range(indices, count)
    shape = partial_shape(element_shape)
    require(
        fits(x.shape[1:], shape),
        f"the rows of a tensor of shape {x.shape} do not match the element shape {shape}",
    )
    return scatter_into(TensorList(element_dtype, shape, _unset(count)), x, indices)


def scatter_shape(
    x: TensorInfo, indices: TensorInfo, element_shape: TensorInfo, *_: TensorInfo, element_dtype: DType
) -> TensorInfo:
    return new_list_info(element_dtype, element_shape, None)


define("TensorListScatterV2", "TensorListScatter", kernel=scatter, exact=True, shape=scatter_shape)
