"""Finds the nodes of a block by name and by colocation, whoever inserts or erases them."""

from __future__ import annotations

from xdsl.ir import Block, Operation

from tfg_dialect.editing.colocation import ColocationIndex
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.xdsl_internals import ObservedBlock, observe

__all__ = ["BlockIndex", "index_of"]


class BlockIndex:
    """A block has at most one, which all its editors share."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self.nodes: dict[str, NodeOp] = {}
        self._namesakes: dict[str, list[NodeOp]] = {}
        """Nodes whose name was taken when they came, as that of a clone is until the original goes."""
        self._colocation: ColocationIndex | None = None
        self.rebuild()

    def rebuild(self) -> None:
        """Catches up with direct writes to attributes, which nothing observes."""
        nodes = nodes_in(self._block)
        self.nodes.clear()
        self._namesakes.clear()
        self._colocation = None
        self.nodes.update({node.node_name: node for node in nodes})
        if len(self.nodes) != len(nodes) or "" in self.nodes:
            self.nodes.clear()
            for node in nodes:
                self.attached(node)

    @property
    def colocation(self) -> ColocationIndex:
        if self._colocation is None:
            self._colocation = ColocationIndex(nodes_in(self._block))
        return self._colocation

    def attached(self, op: Operation) -> None:
        if not isinstance(op, NodeOp):
            return
        if (name := op.node_name) and self.nodes.setdefault(name, op) is not op:
            self._namesakes.setdefault(name, []).append(op)
        if self._colocation is not None:
            self._colocation.add(op)

    def detached(self, op: Operation) -> None:
        if not isinstance(op, NodeOp):
            return
        name = op.node_name
        namesakes = self._namesakes.get(name, [])
        if self.nodes.get(name) is op:
            del self.nodes[name]
            if namesakes:
                self.nodes[name] = namesakes.pop()
        elif op in namesakes:
            namesakes.remove(op)


def index_of(block: Block, *, rebuilt: bool = False) -> BlockIndex:
    if type(block) is not ObservedBlock:
        observe(block, index := BlockIndex(block))
        return index
    if rebuilt:
        block.observer.rebuild()
    return block.observer
