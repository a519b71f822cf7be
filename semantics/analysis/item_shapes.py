"""Infers the item shapes of the tensor lists that are not converted to tensors.

A shape rule must allow for an unset item of any shape that the list declares, which is often any shape at all. Here
an unset item is taken to be like those that are set, and a reader's hint is believed, as in TensorFlow's own inference.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.ops.shape_support.common_rules import item_shape
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.lattice import join_partial, merge_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["item_given_to", "with_item_shapes"]

_Refinement = Callable[..., TensorInfo]
_F = TypeVar("_F", bound=_Refinement)
_REFINEMENTS: dict[str, _Refinement] = {}


def with_item_shapes(
    node: NodeOp, inputs: Sequence[TensorInfo], outputs: list[TensorInfo]
) -> list[TensorInfo]:
    """`outputs` are what the node's shape rule tells."""
    refine = _REFINEMENTS.get(node.op_type)
    return outputs if refine is None else [*outputs[:-1], refine(outputs[-1], *inputs)]


def item_given_to(node: NodeOp, inputs: Sequence[TensorInfo]) -> PartialShape:
    """With its symbols, the shape of what the node puts into a list, if it sets one item or all of them."""
    if _REFINEMENTS.get(node.op_type) is _set:
        return inputs[-1].shape
    return (inputs[0].shape and inputs[0].shape[1:]) if node.op_type == "TensorListFromTensor" else None


def _refines(*op_names: str) -> Callable[[_F], _F]:
    """Registers a function that gets the last output and the inputs, and gives a more exact last output."""

    def register(function: _F) -> _F:
        _REFINEMENTS.update(dict.fromkeys(op_names, function))
        return function

    return register


def _holding(result: TensorInfo, shape: PartialShape, *, is_blank: bool = False) -> TensorInfo:
    return replace(result, handle=result.handle and replace(result.handle, shape=shape, is_blank=is_blank))


def _adding(result: TensorInfo, items: TensorInfo, item: PartialShape) -> TensorInfo:
    if items.handle is None:
        return result
    item = merge_partial(items.handle.declared, item)
    return _holding(result, item if items.handle.is_blank else join_partial(items.handle.shape, item))


def _row_shape(rows: TensorInfo) -> PartialShape:
    return rows.static_shape and rows.static_shape[1:]


@_refines("TensorListReserve", "EmptyTensorList")
def _create(result: TensorInfo, *_: TensorInfo) -> TensorInfo:
    return _holding(result, item_shape(result), is_blank=True)


@_refines("TensorListSetItem", "TensorListPushBack")
def _set(result: TensorInfo, items: TensorInfo, *others: TensorInfo) -> TensorInfo:
    return _adding(result, items, others[-1].static_shape)


@_refines("TensorListScatterIntoExistingList")
def _scatter_into(result: TensorInfo, items: TensorInfo, rows: TensorInfo, _: TensorInfo) -> TensorInfo:
    return _adding(result, items, _row_shape(rows))


@_refines("TensorListScatterV2", "TensorListScatter")
def _scatter(result: TensorInfo, rows: TensorInfo, *_: TensorInfo) -> TensorInfo:
    return _holding(result, item_shape(result, _row_shape(rows)))


@_refines("TensorListResize")
def _resize(result: TensorInfo, items: TensorInfo, _: TensorInfo) -> TensorInfo:
    return _holding(result, item_shape(items), is_blank=bool(items.handle and items.handle.is_blank))


@_refines("TensorListGetItem", "TensorListPopBack")
def _get(item: TensorInfo, *inputs: TensorInfo) -> TensorInfo:
    """Only the rank of the hint counts, since the runtime does not hold an item to its sizes."""
    hint = inputs[-1].static_shape
    is_ranked = hint is not None and len(hint) == 1 and hint[0] is not None
    return TensorInfo.of_shape([None] * (inputs[-1].size or 0)) if item.shape is None and is_ranked else item


@_refines("TensorListStack", "TensorListGather")
def _stack(rows: TensorInfo, items: TensorInfo, *_: TensorInfo) -> TensorInfo:
    item = item_shape(items)
    return TensorInfo.of_shape([None] * (1 + len(item))) if rows.shape is None and item is not None else rows
