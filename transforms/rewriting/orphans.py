"""Erases what a rewrite left without a user."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.uses import is_unused, predecessors
from tfg_dialect.semantics.analysis.effects import Effects

__all__ = ["erase_orphans"]


def erase_orphans(body: Body, effects: Effects, candidates: Iterable[Operation | None]) -> list[NodeOp]:
    """Erases from `body` the `candidates` that are unused, not pinned and pure by `effects`, and what only they used.

    Only the nodes of the editor's own block count. Returns those of them that stay.
    """
    pending, seen = list(candidates), dict[NodeOp, None]()
    while pending:
        op = pending.pop()
        if not isinstance(op, NodeOp) or op.parent is not body.block:
            continue
        seen[op] = None
        if is_unused(op) and not body.is_pinned(op) and effects.is_pure(op):
            pending += predecessors(op)
            body.erase([op])
    return [node for node in seen if node.parent is not None]
