"""Whether several roots may be computed together, so that each comes to wait for the inputs of all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.ir.uses import followers, incoming, predecessors_in_block, producer
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.liveness import entries_running
from tfg_dialect.transforms.rules.match import Match

__all__ = ["CYCLE", "objection_to_merging"]

CYCLE = "one root depends on another, so merging them would make a cycle"


def objection_to_merging(
    match: Match, nodes: Collection[NodeOp], outputs: Sequence[SSAValue], also: Iterable[SSAValue] = ()
) -> str:
    """Why `outputs`, which the matched `nodes` compute, cannot be replaced together. Empty if they can.

    `also` are the values that their replacements use.
    """
    roots = [*dict.fromkeys(filter(None, map(producer, outputs)))]
    if len(roots) < 2:
        return ""
    if len({root.device for root in roots}) > 1:
        return "the roots are on different devices"
    demand = match.analyses.get(_Demand)
    if len({demand.of(root, match.body) for root in roots}) > 1:
        return "one root is needed where another is not"
    matched = set(nodes)
    needs = [_needs(root, matched) for root in roots]
    common = set.intersection(*needs)
    common |= {n.control for v in common if (n := producer(v)) is not None and match.body.has_own_token(v)}
    own = {value for value in also if producer(value) not in matched}.union(*needs) - common
    return _objection_to_waiting(own, common, set(roots), match)


def _needs(root: NodeOp, matched: set[NodeOp]) -> set[SSAValue]:
    """The values and tokens that enter the match on the way to one root. A token never belongs to it."""
    inner = reachable([root], lambda node: matched.intersection(filter(None, map(producer, node.inputs))))
    return {
        value
        for node in inner
        for value in (*(v for v in node.inputs if producer(v) not in matched), *node.control_inputs)
    }


def _objection_to_waiting(own: set[SSAValue], common: set[SSAValue], roots: set[NodeOp], match: Match) -> str:
    """Searches what only some roots wait for. What all of them wait for anyway ends the search."""
    hazards, block = match.analyses.get(Hazards), match.root.parent
    pending, seen = [*own], own | common
    while pending:
        value = pending.pop()
        node = producer(value)
        if node in roots:
            return CYCLE
        if node is None:
            if hazards.behind(value) > Hazard.READ:
                return "only one root waits for an argument that has a side effect or may be dead"
        elif node.parent is block:  # What a region captures is ready before the region runs.
            if node.has_trait(V1ControlFlow) or hazards.of(node) > Hazard.READ:
                return f"only one root waits for {node.describe()}, which has a side effect or may be dead"
            sources = {*incoming(node)} - seen
            pending += sources
            seen |= sources
    return ""


class _Demand:
    """Which entry points need a node, or in a function or region, whether its end does.

    The answers are those from before any rewrite, so no entry point comes to run more than it did then.
    """

    def __init__(self, module: ModuleOp) -> None:
        self._blocks: dict[Block, dict[Operation, int]] = {}

    def of(self, node: NodeOp, body: Body) -> int:
        if body.block not in self._blocks:
            self._blocks[body.block] = dict.fromkeys(body.block.ops, 0) | _needed(body)
        known = self._blocks[body.block]
        if node not in known:
            # A new node is needed wherever one of its users is.
            bits = 0
            for op in reachable(list[Operation]([node]), lambda op: () if op in known else followers(op)):
                bits |= known.get(op, 0) | _entries_naming(op, body)
            known[node] = bits
        return known[node]


def _needed(body: Body) -> dict[Operation, int]:
    if body.is_graph:
        return entries_running(body, body.interface.entries)
    end = body.block.last_op
    assert end is not None
    return dict.fromkeys(reachable([end], predecessors_in_block), 1)


def _entries_naming(op: Operation, body: Body) -> int:
    if not body.is_graph or not isinstance(op, NodeOp) or not body.is_pinned(op):
        return 0
    entries = body.interface.entries
    return sum(1 << index for index, entry in enumerate(entries) if op.node_name in entry.roots)
