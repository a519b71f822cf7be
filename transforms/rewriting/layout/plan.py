"""The moves that are chosen for a block, and what they cost in Transposes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import (
    UNCHANGED,
    Order,
    compose,
    inverse,
    moves_only_unit_axes,
    permuted,
)
from tfg_dialect.transforms.rewriting.layout.transposes import Transposes
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["Plan"]

_RESHAPE, _TRANSPOSE = 1, 2**32
"""No number of Reshapes is worth a Transpose."""


class Plan:
    """A source is computed in one order, and costs a Transpose for each other order that is demanded of it."""

    def __init__(self, transposes: Transposes, values: Values) -> None:
        self.transposes, self.values = transposes, values
        self.moves: dict[NodeOp, Move] = {}
        self.computed: dict[SSAValue, Order] = {}
        """The order of each output of a moved node."""
        self._demands: dict[SSAValue, Counter[Order]] = {}

    def offered(self, value: SSAValue) -> Order:
        """The order in which `value` costs nothing."""
        source, order = self.transposes.source_of(value)
        return compose(inverse(order), self.computed.get(source, UNCHANGED))

    def demanded(self, source: SSAValue) -> list[Order]:
        return [order for order, count in self._demands_of(source).items() if count]

    def sources_around(self, node: NodeOp, move: Move) -> list[SSAValue]:
        """Those whose cost depends on whether the node makes the move."""
        inputs = node.inputs
        taken = (self.transposes.source_of(inputs[index])[0] for index in move.inputs)
        return [
            *(s for s in taken if self.values.constant(s) is None),
            *(node.outputs[i] for i in move.outputs),
        ]

    def set_move(self, node: NodeOp, move: Move | None) -> None:
        if (old := self.moves.pop(node, None)) is not None:
            self._count(node, old, -1)
            for index in old.outputs:
                del self.computed[node.outputs[index]]
        if move is not None:
            self.moves[node] = move
            self._count(node, move, 1)
            self.computed.update((node.outputs[index], order) for index, order in move.outputs.items())

    def try_moves(self, changes: Mapping[NodeOp, Move | None], *, accepts_tie: bool) -> bool:
        """Makes the changes if that lowers the cost. None takes a node's move back."""
        earlier = {node: self.moves.get(node) for node in changes}
        moves = [(node, move) for side in (earlier, changes) for node, move in side.items() if move]
        sources = {source for node, move in moves for source in self.sources_around(node, move)}
        before = self._cost(sources)
        for node, move in changes.items():
            self.set_move(node, move)
        after = self._cost(sources)
        if after < before or (after == before and accepts_tie):
            return True
        for node, move in earlier.items():
            self.set_move(node, move)
        return False

    def _count(self, node: NodeOp, move: Move, step: int) -> None:
        inputs = node.inputs
        for index, wanted in move.inputs.items():
            source, order = self.transposes.source_of(inputs[index])
            demands = self._demands_of(source)
            demands[order] -= step
            demands[compose(order, wanted)] += step

    def _demands_of(self, source: SSAValue) -> Counter[Order]:
        if source not in self._demands:
            demands = self._demands[source] = Counter[Order]()
            for value, order in self.transposes.forms_of(source):
                demands[order] += sum(use.operation not in self.transposes.nodes for use in value.uses)
                demands[order] += self.values.body.is_fetched(value)
        return self._demands[source]

    def _cost(self, sources: Iterable[SSAValue]) -> int:
        return sum(self._price(source, order) for source in sources for order in self.demanded(source))

    def _price(self, source: SSAValue, wanted: Order) -> int:
        computed = self.computed.get(source, UNCHANGED)
        if wanted == computed:
            return 0
        if (shape := self.values.shapes[source]) is None:
            return _TRANSPOSE
        if not moves_only_unit_axes(compose(inverse(computed), wanted), permuted(shape, computed)):
            return _TRANSPOSE
        return 0 if permuted(shape, computed) == permuted(shape, wanted) else _RESHAPE
