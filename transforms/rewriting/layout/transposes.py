"""Sees through the Transposes that a block already has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from xdsl.ir import Operation, SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.uses import producer
from tfg_dialect.transforms.rewriting.layout.permutations import UNCHANGED, Order, compose, order_of
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["Transposes", "is_transpose"]

_RANKS = range(3, 6)


def is_transpose(node: NodeOp) -> bool:
    return node.op_type == "Transpose"


class Transposes:
    """Each value is a *source* in some order. A source is any value but the result of a removable Transpose."""

    def __init__(self, sorted_nodes: Iterable[NodeOp], values: Values) -> None:
        self._values = values
        self._sources: dict[SSAValue, tuple[SSAValue, Order]] = {}
        self.after: dict[SSAValue, list[NodeOp]] = {}
        """The removable Transposes that come from each source, directly or through each other."""
        self.nodes: set[Operation] = set()
        for node in filter(is_transpose, sorted_nodes):
            if (order := self._order_if_removable(node)) is None:
                continue
            source, earlier = self.source_of(node.inputs[0])
            if source is not node.outputs[0] and node.outputs[0] not in self.after:  # Else it is on a cycle.
                self._sources[node.outputs[0]] = source, compose(earlier, order)
                self.after.setdefault(source, []).append(node)
                self.nodes.add(node)

    def source_of(self, value: SSAValue) -> tuple[SSAValue, Order]:
        return self._sources.get(value) or (value, UNCHANGED)

    def forms_of(self, source: SSAValue) -> Iterator[tuple[SSAValue, Order]]:
        """The source itself, and the results of the Transposes after it."""
        yield source, UNCHANGED
        for node in self.after.get(source, ()):
            yield node.outputs[0], self._sources[node.outputs[0]][1]

    def _order_if_removable(self, node: NodeOp) -> Order | None:
        values, body = self._values, self._values.body
        if node.control_inputs or node.control.first_use or not values.may_edit(node):
            return None
        if body.is_pinned(node) and not body.is_fetched(node.outputs[0]):
            return None
        tensor, permutation = node.inputs
        axes = values.integers(permutation)
        if axes is None or len(axes) not in _RANKS or sorted(axes) != list(range(len(axes))):
            return None
        if values.rank(tensor) not in (None, len(axes)) or values.constant(tensor) is not None:
            return None
        if values.rank(tensor) is None and not order_of(axes):
            return None
        # The constant may order the node or make it dead, unless it only waits for the tensor.
        is_free = all(self._stands_for(token, tensor) for token in values.awaited_by(permutation))
        return order_of(axes) if is_free else None

    def _stands_for(self, token: SSAValue, tensor: SSAValue) -> bool:
        """Whether it is what `control_of` gives for the tensor."""
        node, body = producer(token), self._values.body
        if node is None or body.is_fed(node):
            return False
        if node is producer(tensor):
            return body.has_own_token(tensor)
        return node.has_trait(Identity) and tuple(node.operands) == (tensor,)
