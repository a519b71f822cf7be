"""Replaces the ops on tensor lists whose lengths and indices are known with ops on plain tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rewriting.unrolling.items import MOST_ITEMS, Item, ItemBuilder, Zeros, rows_of
from tfg_dialect.transforms.rewriting.unrolling.known_values import KnownValues

__all__ = ["ListReplacer"]


class _List(NamedTuple):
    items: tuple[Item | None, ...]
    unset: Zeros | None = None
    """What an item that is None reads as, if its shape is known."""


class ListReplacer:
    """`visit` the nodes of `body` in topological order, and then call `replace`."""

    def __init__(
        self, body: Body, known: KnownValues, shapes: ShapeAnalysis, effects: Effects, builder: ItemBuilder
    ) -> None:
        self._body, self._known, self._shapes, self._effects = body, known, shapes, effects
        self._builder = builder
        self._lists: dict[SSAValue, _List] = {}
        self._writers: list[NodeOp] = []
        self._edits: list[Callable[[], None]] = []

    def visit(self, node: NodeOp) -> None:
        if DType.VARIANT not in map(dtype_of, (*node.inputs[:1], *node.outputs[:1])):
            return
        if self._body.is_fed(node) or not self._effects.is_pure(node) or not node.inputs:
            return
        given = self._lists.get(node.inputs[0])
        made = self._created(node) if given is None else self._changed(node, given)
        if made is not None:
            self._lists[node.outputs[0]] = made
            self._writers.append(node)
        elif given is not None and (edit := self._reading(node, given)) is not None:
            self._edits.append(edit)

    def replace(self) -> None:
        for edit in self._edits:
            edit()
        for node in reversed(self._writers):
            if not any(value.first_use or self._body.is_fetched(value) for value in node.outputs):
                self._builder.retire(node)

    def _created(self, node: NodeOp) -> _List | None:
        if node.attr("element_dtype") in (DType.VARIANT, DType.RESOURCE):
            return None
        match node.op_type:
            case "EmptyTensorList":
                return _List((), self._zeros(node, node.inputs[0]))
            case "TensorListReserve":
                length = self._known.integer(node.inputs[1])
                if length is not None and 0 <= length <= MOST_ITEMS:
                    return _List((None,) * length, self._zeros(node, node.inputs[0]))
            case "TensorListFromTensor":
                length = (self._shapes.info(node.inputs[0]).static_shape or [None])[0]
                if length is not None and length <= MOST_ITEMS:
                    return _List(rows_of(node.inputs[0], length))
        return None

    def _changed(self, node: NodeOp, given: _List) -> _List | None:
        if node.has_trait(Identity):
            return given
        items = given.items
        match node.op_type:
            case "TensorListPushBack":
                return given._replace(items=(*items, node.inputs[1]))
            case "TensorListPopBack" if last := self._picked(node, given, [len(items) - 1]):
                self._edits.append(partial(self._builder.give_popped, node, last[0]))
                return given._replace(items=items[:-1])
            case "TensorListSetItem":
                index = self._known.integer(node.inputs[1])
                limit = MOST_ITEMS if node.attr("resize_if_index_out_of_bounds") else len(items)
                if index is not None and 0 <= index < limit:
                    gap = (None,) * (index - len(items))
                    return given._replace(items=(*items[:index], *gap, node.inputs[2], *items[index + 1 :]))
        return None

    def _reading(self, node: NodeOp, given: _List) -> Callable[[], None] | None:
        builder, everything = self._builder, range(len(given.items))
        match node.op_type:
            case "TensorListLength":
                return partial(builder.give_number, node, len(given.items))
            case "TensorListGetItem" if items := self._picked(node, given, self._indices(node)):
                return partial(builder.give, node, items[0])
            case "TensorListGather" if items := self._picked(node, given, self._indices(node)):
                return partial(builder.give_stacked, node, items)
            case "TensorListStack" if items := self._picked(node, given, everything):
                return partial(builder.give_stacked, node, items)
            case "TensorListConcat" | "TensorListConcatV2" if given.items and None not in given.items:
                lengths = node.outputs[1]
                if lengths.first_use is None and not self._body.is_fetched(lengths):
                    return partial(builder.give_joined, node, [*filter(None, given.items)])
        return None

    def _indices(self, node: NodeOp) -> list[int]:
        return self._known.integers(node.inputs[1])

    def _picked(self, reader: NodeOp, given: _List, indices: Sequence[int]) -> list[Item]:
        """Empty if one of them is not known."""
        if not all(0 <= index < len(given.items) for index in indices):
            return []
        items = [given.items[index] for index in indices]
        if None in items:
            unset = given.unset or self._zeros(reader, reader.inputs[-1])
            items = [unset if item is None else item for item in items]
        return [] if None in items else [item for item in items if item is not None]

    def _zeros(self, node: NodeOp, element_shape: SSAValue) -> Zeros | None:
        sizes, dtype = self._known.of(element_shape), node.attr("element_dtype")
        is_known = sizes is not None and sizes.ndim == 1 and (sizes >= 0).all() and dtype is not DType.STRING
        return Zeros(tuple(sizes.tolist()), dtype) if is_known and sizes is not None else None
