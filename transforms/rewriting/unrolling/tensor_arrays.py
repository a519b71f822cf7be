"""Replaces the TensorArrays of TensorFlow 1 whose sizes and indices are known with plain tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.marks import is_protected
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.transforms.rewriting.unrolling.items import MOST_ITEMS, Item, ItemBuilder, rows_of
from tfg_dialect.transforms.rewriting.unrolling.known_values import KnownValues

__all__ = ["ArrayReplacer"]


@dataclass(eq=False)
class _Array:
    """Its ops have effects, so they are all replaced or none is."""

    creator: NodeOp
    size: int
    handles: list[SSAValue]
    users: set[NodeOp] = field(default_factory=set)
    """Those that are understood."""
    edits: list[Callable[[], None]] = field(default_factory=list)


class ArrayReplacer:
    """`visit` the nodes of `body` in topological order, and then call `replace`.

    An item is written only once. So a read gives what a write has put there, if its flow comes from that write.
    """

    def __init__(self, body: Body, known: KnownValues, builder: ItemBuilder) -> None:
        self._body, self._known, self._builder = body, known, builder
        self._by_handle: dict[SSAValue, _Array] = {}
        self._by_flow: dict[SSAValue, tuple[_Array, Mapping[int, Item]]] = {}

    def visit(self, node: NodeOp) -> None:
        if not node.inputs or self._body.is_fed(node) or is_protected(node) or is_malformed(node):
            return
        array = self._by_handle.get(node.inputs[0])
        if node.op_type == "TensorArrayV3":
            size = self._known.integer(node.inputs[0])
            if size is not None and 0 <= size <= MOST_ITEMS:
                handle, flow = node.outputs
                array = self._by_handle[handle] = _Array(node, size, [handle])
                self._by_flow[flow] = array, {}
        elif node.has_trait(Identity) and node.inputs[0] in self._by_flow:
            self._by_flow[node.outputs[0]] = self._by_flow[node.inputs[0]]
        elif node.has_trait(Identity) and array is not None:
            self._by_handle[node.outputs[0]] = array
            array.handles.append(node.outputs[0])
            array.users.add(node)
        elif array is not None and (edit := self._edit_for(node, array)) is not None:
            array.users.add(node)
            array.edits.append(edit)

    def replace(self) -> None:
        for array in dict.fromkeys(self._by_handle.values()):
            users = (use.operation for handle in array.handles for use in handle.uses)
            is_fetched = any(map(self._body.is_fetched, [*array.handles, *array.creator.outputs]))
            if array.users.issuperset(users) and not is_fetched:
                self._builder.give_first_flow(array.creator)
                for edit in array.edits:
                    edit()
                for handle in reversed(array.handles):
                    assert isinstance(handle.owner, NodeOp)
                    self._builder.retire(handle.owner)

    def _edit_for(self, node: NodeOp, array: _Array) -> Callable[[], None] | None:
        owner, items = self._by_flow.get(node.inputs[-1], (None, {}))
        if owner is not array:
            return None
        size, builder = max(array.size, max(items, default=-1) + 1), self._builder
        match node.op_type:
            case "TensorArraySizeV3":
                self._known.note(node.outputs[0], np.array(size, np.int32))
                return partial(builder.give_number, node, size)
            case "TensorArrayWriteV3" if indices := self._indices(node):
                return self._writing(node, array, items, {indices[0]: node.inputs[2]})
            case "TensorArrayScatterV3" if indices := self._indices(node):
                rows = rows_of(node.inputs[2], len(indices))
                return self._writing(node, array, items, dict(zip(indices, rows, strict=True)))
            case "TensorArrayReadV3" if (indices := self._indices(node)) and indices[0] in items:
                return partial(builder.give, node, items[indices[0]])
            case "TensorArrayGatherV3" if (indices := self._indices(node)) and items.keys() >= set(indices):
                return partial(builder.give_stacked, node, [items[index] for index in indices])
            case "TensorArrayConcatV3" if 0 < size == len(items):
                lengths = node.outputs[1]
                if lengths.first_use is None and not self._body.is_fetched(lengths):
                    return partial(builder.give_joined, node, [items[index] for index in range(size)])
        return None

    def _writing(
        self, node: NodeOp, array: _Array, items: Mapping[int, Item], written: Mapping[int, Item]
    ) -> Callable[[], None] | None:
        limit = MOST_ITEMS if array.creator.attr("dynamic_size") else array.size
        if not all(0 <= index < limit and index not in items for index in written):
            return None
        if is_reference(node.inputs[2]):  # It is read now, and not when the item is.
            return None
        self._by_flow[node.outputs[0]] = array, {**items, **written}
        return partial(self._builder.pass_on, node)

    def _indices(self, node: NodeOp) -> list[int]:
        return self._known.integers(node.inputs[1])
