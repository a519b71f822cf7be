"""The items of a tensor list or a TensorArray as plain tensors, and the nodes that take the place of its ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import Input
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.hazards import Hazards

__all__ = ["MOST_ITEMS", "Item", "ItemBuilder", "Row", "Zeros", "rows_of"]

MOST_ITEMS = 4096


class Row(NamedTuple):
    """One of the `length` rows of a tensor."""

    tensor: SSAValue
    position: int
    length: int


class Zeros(NamedTuple):
    """What an item reads as before it is set."""

    shape: tuple[int, ...]
    dtype: DType


Item: TypeAlias = SSAValue | Row | Zeros


def rows_of(tensor: SSAValue, length: int) -> tuple[Row, ...]:
    return tuple(Row(tensor, position, length) for position in range(length))


class ItemBuilder:
    """Adds the nodes for the ops of `body` that read items, and takes out the ops that nothing needs then."""

    def __init__(self, body: Body, hazards: Hazards) -> None:
        self._body, self._hazards = body, hazards
        self._rows: dict[SSAValue, Sequence[SSAValue]] = {}
        self._successors: dict[SSAValue, SSAValue] = {}
        """An item may be the result of a reader that has been replaced since."""

    def give(self, reader: NodeOp, item: Item) -> None:
        self._replace(reader, "Identity", [self._tensor(item, reader)])

    def give_number(self, reader: NodeOp, number: int) -> None:
        self._replace(reader, "Identity", [self._constant(np.int32(number), reader)])

    def give_stacked(self, reader: NodeOp, items: Sequence[Item]) -> None:
        self._replace(reader, "Pack", [[self._tensor(item, reader) for item in items]])

    def give_joined(self, reader: NodeOp, items: Sequence[Item]) -> None:
        tensors = [self._tensor(item, reader) for item in items]
        if len(tensors) == 1:
            self._replace(reader, "Identity", tensors)
        else:
            self._replace(reader, "ConcatV2", [tensors, self._constant(np.int32(0), reader)])

    def give_popped(self, reader: NodeOp, item: Item) -> None:
        """The reader stays, since its first output is the rest of the list."""
        copy = self._body.add("Identity", [self._tensor(item, reader)], **self._place(reader))
        self._successors[reader.outputs[1]] = copy.outputs[0]
        self._body.redirect(reader.outputs[1], copy.outputs[0])

    def give_first_flow(self, creator: NodeOp) -> None:
        self._body.redirect(creator.outputs[1], self._constant(np.float32(0), creator).outputs[0])

    def pass_on(self, writer: NodeOp) -> None:
        """Takes out a write into a TensorArray. Its flow goes on ordering the nodes after it."""
        self._replace(writer, "Identity", writer.inputs[-1:])

    def _replace(self, node: NodeOp, op_type: str, inputs: Sequence[Input]) -> None:
        new = self._body.add(op_type, inputs, **self._place(node))
        self._successors[node.outputs[0]] = new.outputs[0]
        self._body.replace(node, new)

    def retire(self, node: NodeOp) -> None:
        """Takes out a node whose outputs nothing uses. What waits for it goes on waiting for its inputs."""
        if node.control.first_use is None and not self._body.is_pinned(node):
            self._body.erase([node])
        else:
            self._body.replace(node, self._body.add("NoOp", **self._place(node)))

    def _place(self, node: NodeOp) -> dict[str, Any]:
        controls = [*node.control_inputs, *self._hazards.tokens_for(node.inputs, self._body)]
        return {"name": f"{node.node_name}/item", "controls": controls, "device": node.device, "before": node}

    def _constant(self, values: Any, node: NodeOp) -> NodeOp:
        return self._body.constant(values, **self._place(node))

    def _tensor(self, item: Item, reader: NodeOp) -> SSAValue:
        if isinstance(item, Zeros):
            zeros = np.broadcast_to(np.zeros((), item.dtype.numpy), item.shape)
            return self._constant(TensorAttr.of(zeros, item.dtype), reader).outputs[0]
        if not isinstance(item, Row):
            return self._successors.get(item, item)
        if item.tensor not in self._rows:
            tensor = self._successors.get(item.tensor, item.tensor)
            name = f"{source.node_name}/rows" if (source := producer(tensor)) else "rows"
            self._rows[item.tensor] = self._body.add(
                "Unpack", [tensor], {"num": item.length}, name=name, device=reader.device, before=reader
            ).outputs
        return self._rows[item.tensor][item.position]
