"""Tensor lists of a known size, as tensors with a row for each item."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.shape_support.static_shapes import shape_operand
from tfg_dialect.semantics.ops.tensor_lists import merge_element_shapes, partial_shape
from tfg_dialect.transforms.rewriting.checked_form.merging import made_alike, typical_item, with_model
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, are_same
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Column,
    FixedList,
    KeepsLists,
    NestedStack,
    Traced,
    filled,
    parts_of,
    with_parts,
)

__all__ = ["buffer_of", "gathered", "new_list", "with_item", "with_items"]


def _stated_shape(shape: Tensor) -> Shape:
    return None if shape.constant is None else partial_shape(shape.constant.numpy())


def new_list(t: Tracer, dtype: DType, declared: Shape, count: Tensor) -> Any:
    """A list of `count` unset items, or `NotImplemented` if it cannot be a tensor."""
    capacity = count.info.integer
    if t.keeps_lists or capacity is None or capacity < 0 or dtype in (DType.VARIANT, DType.RESOURCE):
        return NotImplemented
    return FixedList(dtype, capacity, declared, t.g.constant(capacity))


@traces("TensorListReserve")
def _reserve(t: Tracer, node: NodeOp, shape: Tensor, count: Tensor) -> Any:
    return new_list(t, node.attr("element_dtype"), _stated_shape(shape), count)


@traces("EmptyTensorList")
def _empty(t: Tracer, node: NodeOp, shape: Tensor, capacity: Tensor) -> Any:
    if node.attr("element_dtype") == DType.VARIANT and not t.keeps_lists and (capacity.info.integer or 0) > 0:
        return NestedStack(capacity.info.integer or 0, t.g.constant(0))
    items = _reserve(t, node, shape, capacity)
    return items if items is NotImplemented else replace(items, length=t.g.constant(0), is_stack=True)


@traces("TensorListFromTensor", on=Tensor)
def _from_tensor(t: Tracer, node: NodeOp, rows: Tensor, shape: Tensor) -> Any:
    items = _reserve(t, node, shape, t.g.constant(rows.sizes[0])) if rows.sizes else NotImplemented
    return items if items is NotImplemented else replace(items, buffer=rows)


def buffer_of(items: FixedList, hint: Shape = None) -> Tensor:
    """Until an item is set, the shapes that the list and its reader state are those of the rows."""
    if items.buffer is not None:
        return items.buffer
    shape: Any = merge_element_shapes(items.declared, hint)
    if shape is None or None in shape:
        raise KeepsLists("it reads a list whose items have no known shape")
    return filled((items.capacity, *shape), 0, items.dtype)


def gathered(t: Tracer, items: FixedList, indices: Tensor, hint: Shape) -> Tensor:
    return t.g.GatherV2(buffer_of(items, hint), indices, t.g.constant(0))


def with_items(t: Tracer, items: FixedList, indices: Tensor, rows: Tensor) -> FixedList:
    if not isinstance(rows, Tensor) or not rows.sizes:
        raise KeepsLists("the shape of its items is not known")
    require(rows.dtype == items.dtype, f"the list holds {items.dtype}, not {rows.dtype}")
    buffer = buffer_of(items.with_rows(rows.sizes[1:]))
    if rows.sizes[0] != items.capacity or indices.info.integers != tuple(range(items.capacity)):
        rows = t.g.TensorScatterUpdate(buffer, t.g.Reshape(indices, t.g.constant([-1, 1])), rows)
    return replace(items, buffer=rows, only_item=None)


def with_item(t: Tracer, items: FixedList, index: Tensor, item: Tensor) -> FixedList:
    if not isinstance(item, Tensor):
        raise KeepsLists("it holds another list")
    return with_items(t, items, index, t.g.ExpandDims(item, t.g.constant(0)))


def _require_room(items: FixedList, indices: Tensor) -> None:
    """For the ops that would make the list longer."""
    known = indices.constant.numpy() if indices.constant is not None else None
    if (
        known is None
        or items.length.info.integer != items.capacity
        or known.max(initial=-1) >= items.capacity
    ):
        raise KeepsLists("it may make a list longer")


@traces("TensorListGetItem", "TensorListGather", on=FixedList)
def _get(t: Tracer, _: NodeOp, items: FixedList, indices: Tensor, hint: Tensor) -> Tensor:
    return gathered(t, items, indices, _stated_shape(hint))


@traces("TensorListSetItem", on=FixedList)
def _set(t: Tracer, node: NodeOp, items: FixedList, index: Tensor, item: Tensor) -> FixedList:
    if node.attr("resize_if_index_out_of_bounds"):
        _require_room(items, index)
    return with_item(t, items, index, item)


@traces("TensorListScatterIntoExistingList", on=FixedList)
def _scatter_into(t: Tracer, _: NodeOp, items: FixedList, rows: Tensor, indices: Tensor) -> FixedList:
    _require_room(items, indices)
    return with_items(t, items, indices, rows)


@traces("TensorListScatterV2", "TensorListScatter", on=Tensor)
def _scatter(t: Tracer, node: NodeOp, rows: Tensor, indices: Tensor, shape: Tensor, *count: Tensor) -> Any:
    is_stated = count and count[0].info.integer != -1
    if not rows.sizes or not (is_stated or indices.constant):
        return NotImplemented
    needed = indices.constant and t.g.constant(indices.constant.numpy().max(initial=-1) + 1)
    items = _reserve(t, node, shape, count[0] if is_stated or not needed else needed)
    return items if items is NotImplemented else with_items(t, items, indices, rows)


@traces("TensorListPushBack", on=FixedList | NestedStack)
def _push(t: Tracer, _: NodeOp, items: FixedList | NestedStack, item: Any) -> Traced:
    return _pushed(t, items, item) if isinstance(items, FixedList) else _push_nested(t, items, item)


def _pushed(t: Tracer, items: FixedList, item: Tensor) -> FixedList:
    if not items.is_stack:
        raise KeepsLists("it may make a list longer")
    longer = with_item(t, items, items.length, item)
    is_alike = items.buffer is None or (items.only_item and are_same(items.only_item, item))
    return replace(
        longer, length=t.g.AddV2(items.length, 1), only_item=item if item.constant and is_alike else None
    )


@traces("TensorListPopBack", on=FixedList | NestedStack)
def _pop(t: Tracer, _: NodeOp, items: FixedList | NestedStack, hint: Tensor) -> list[Traced]:
    if isinstance(items, NestedStack):
        return _pop_nested(t, items)
    last = t.g.Sub(items.length, 1)
    return [replace(items, length=last), items.only_item or gathered(t, items, last, _stated_shape(hint))]


@traces("TensorListStack", on=FixedList)
def _stack(t: Tracer, node: NodeOp, items: FixedList, hint: Tensor) -> Tensor:
    buffer, stated = buffer_of(items, _stated_shape(hint)), node.attr("num_elements")
    length = items.length if stated == -1 else t.g.constant(stated)
    if length.info.integer == items.capacity:
        return buffer
    return t.g.GatherV2(buffer, t.g.Range(t.g.constant(0), length, 1), t.g.constant(0))


@traces("TensorListConcatV2", on=FixedList)
def _concatenate(t: Tracer, _: NodeOp, items: FixedList, __: Tensor, unset_sizes: Tensor) -> list[Tensor]:
    sizes, stated = (items.buffer and items.buffer.sizes) or (), unset_sizes.info.integers
    if len(sizes) < 2 or items.length.info.integer != sizes[0] or stated is None or set(stated) - {sizes[1]}:
        raise KeepsLists("the sizes of its items are not known")
    joined = t.g.Reshape(buffer_of(items), t.g.constant([sizes[0] * sizes[1], *sizes[2:]]))
    return [joined, filled(sizes[:1], sizes[1], DType.INT64)]


@traces("TensorListResize", on=FixedList)
def _resize(t: Tracer, _: NodeOp, items: FixedList, count: Tensor) -> FixedList:
    before, resized = items.length.info.integer, new_list(t, items.dtype, items.declared, count)
    if before is None or resized is NotImplemented:
        raise KeepsLists("the length of its list is not known")
    kept = t.g.constant(np.arange(min(before, resized.capacity)))
    return with_items(t, resized, kept, gathered(t, items, kept, None)) if items.buffer else resized


@traces("TensorListLength", on=FixedList)
def _length(t: Tracer, _: NodeOp, items: FixedList) -> Tensor:
    return items.length


@traces("TensorListElementShape", on=FixedList)
def _element_shape(t: Tracer, node: NodeOp, items: FixedList) -> Tensor:
    return t.g.constant(shape_operand(items.declared), node.attr("shape_type"))


@traces("ZerosLike", on=FixedList)
def _zeros_like(t: Tracer, _: NodeOp, items: FixedList) -> FixedList:
    return replace(items, buffer=items.buffer and t.g.ZerosLike(items.buffer), is_stack=False, only_item=None)


@traces("AddN", on=FixedList)
def _add(t: Tracer, _: NodeOp, *lists: FixedList) -> FixedList:
    if not all(isinstance(items, FixedList) and items.capacity == lists[0].capacity for items in lists):
        raise KeepsLists("it adds lists of different sizes")
    buffers = [items.buffer for items in lists if items.buffer]
    return replace(lists[0], buffer=t.g.AddN(*buffers) if buffers else None, is_stack=False, only_item=None)


def _column_as_list(stack: NestedStack, dtype: DType | None, column: Column | None) -> FixedList:
    assert dtype is not None
    buffer, only_item = column or (None, None)
    return FixedList(dtype, stack.capacity, None, stack.length, buffer, is_stack=True, only_item=only_item)


def _push_nested(t: Tracer, stack: NestedStack, item: Traced) -> NestedStack:
    if isinstance(item, Tensor):
        raise KeepsLists("it holds a list of unknown size")
    if stack.model is not None:
        typical = typical_item(stack)
        model, item = made_alike([typical, item])
        stack = with_model(stack, typical, model)
    pairs = zip_longest(parts_of(item), stack.columns)
    pushed = [_pushed(t, _column_as_list(stack, part.dtype, column), part) for part, column in pairs]
    columns = tuple(Column(buffer_of(items), items.only_item) for items in pushed)
    return NestedStack(stack.capacity, t.g.AddV2(stack.length, 1), item, columns)


def _pop_nested(t: Tracer, stack: NestedStack) -> list[Traced]:
    if stack.model is None:
        raise KeepsLists("it reads a list that is always empty")
    last = t.g.Sub(stack.length, 1)
    parts = [only or t.g.GatherV2(buffer, last, t.g.constant(0)) for buffer, only in stack.columns]
    return [replace(stack, length=last), with_parts(stack.model, parts)]
