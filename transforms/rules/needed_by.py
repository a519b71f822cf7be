"""Which entry points of the graph, or which results of a function or region, need a node."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order, reachable
from tfg_dialect.ir.uses import followers, predecessors_in_block, producer
from tfg_dialect.semantics.analysis.liveness import entries_running

__all__ = ["NeededBy"]


class NeededBy:
    """The answers are those from before any rewrite, so nothing comes to run more than it did then."""

    def __init__(self, module: ModuleOp) -> None:
        self._blocks: dict[Block, dict[Operation, int]] = {}

    def of(self, node: NodeOp, body: Body) -> int:
        """A bit for each entry point or result."""
        if body.block not in self._blocks:
            needed = (
                entries_running(body, body.interface.entries) if body.is_graph else _results_needing(body)
            )
            self._blocks[body.block] = dict.fromkeys(body.block.ops, 0) | needed
        known = self._blocks[body.block]
        if node not in known:
            # A new node is needed wherever one of its users is.
            bits = 0
            for op in reachable(list[Operation]([node]), lambda op: () if op in known else followers(op)):
                bits |= known[op] if op in known else _ends_at(op, body)
            known[node] = bits
        return known[node]


def _results_needing(body: Body) -> dict[Operation, int]:
    end, needs = body.block.last_op, dict[Operation, int]()
    assert end is not None
    for position, value in enumerate(end.operands):
        if (node := producer(value)) is not None:
            needs[node] = needs.get(node, 0) | 1 << position
    for op in reversed(post_order([*needs], predecessors_in_block)):
        for source in predecessors_in_block(op):
            needs[source] = needs.get(source, 0) | needs[op]
    return needs


def _ends_at(op: Operation, body: Body) -> int:
    """The bits of the entry points that name a new node, or of the results that it gives."""
    if not body.is_graph:
        uses = (use for result in op.results for use in result.uses if use.operation is body.block.last_op)
        return sum(1 << use.index for use in uses)
    if not isinstance(op, NodeOp) or not body.is_pinned(op):
        return 0
    return sum(
        1 << index for index, entry in enumerate(body.interface.entries) if op.node_name in entry.roots
    )
