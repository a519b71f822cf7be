"""Chooses which nodes of a block work on transposed tensors.

1. The nodes that state the other `data_format` must move. So far, that wraps each in Transposes.
2. Every node that can do so follows its inputs, whatever that costs.
3. Followers go back where that is cheaper: one by one, then the groups that lead to no node of step 1, and
   then whole groups. Those share no tensor, so the plan is now no dearer than after step 1.
4. Transposes sink past single nodes, and then rise towards the inputs, where that costs nothing.

Each step visits a node a bounded number of times.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.transforms.rewriting.layout.data_formats import required_move
from tfg_dialect.transforms.rewriting.layout.followers import following_move
from tfg_dialect.transforms.rewriting.layout.moves import Move
from tfg_dialect.transforms.rewriting.layout.permutations import UNCHANGED
from tfg_dialect.transforms.rewriting.layout.plan import Plan
from tfg_dialect.transforms.rewriting.layout.transposes import Transposes
from tfg_dialect.transforms.rewriting.layout.values import Values

__all__ = ["plan_layout"]


def plan_layout(values: Values) -> Plan:
    nodes = [op for op in topological_order(values.body.block) if isinstance(op, NodeOp)]
    plan = Plan(Transposes(nodes, values), values)
    for node in nodes:
        plan.set_move(node, required_move(node, values))
    if not plan.moves and not plan.transposes.nodes:
        return plan
    required = {source for node, move in plan.moves.items() for source in plan.sources_around(node, move)}
    free = [node for node in nodes if node not in plan.moves and node not in plan.transposes.nodes]
    for node in free:
        plan.set_move(node, _move_after_inputs(node, plan))
    _take_back(free, required, plan)
    for node in free:
        if node not in plan.moves:
            _sink(node, plan)
    for node in reversed(free):
        if node not in plan.moves:
            _raise(node, plan)
    return plan


def _move_after_inputs(node: NodeOp, plan: Plan) -> Move | None:
    """One that takes some input in the order in which it comes."""
    offers = [plan.offered(value) for value in node.inputs]
    orders = dict.fromkeys(filter(None, offers))
    for order in sorted(orders, key=lambda order: order != plan.values.target(len(order))):
        move = following_move(node, order, plan.values)
        if move and any(wanted and wanted == offers[index] for index, wanted in move.inputs.items()):
            return move
    return None


def _take_back(free: Sequence[NodeOp], required: set[SSAValue], plan: Plan) -> None:
    """Step 3. `required` holds the tensors of the nodes of step 1."""
    around = {node: plan.sources_around(node, plan.moves[node]) for node in free if node in plan.moves}
    if not around:
        return
    for node in reversed(around):
        if _borders_on_transpose(around[node], plan):
            plan.try_moves({node: None}, accepts_tie=False)
    needed, tails = set(required), list[NodeOp]()
    for node in reversed(around):
        if node in plan.moves and needed.isdisjoint(node.outputs):
            tails.append(node)
        elif node in plan.moves:
            needed.update(around[node])
    for group in _groups(tails, around):
        plan.try_moves(dict.fromkeys(group), accepts_tie=False)
    for group in _groups([node for node in around if node in plan.moves], around):
        sources = {source for node in group for source in around[node]}
        # The graph's own Transposes are not pushed around for nothing.
        is_idle = required.isdisjoint(sources)
        if is_idle or _borders_on_transpose(sources, plan):
            plan.try_moves(dict.fromkeys(group), accepts_tie=is_idle)


def _borders_on_transpose(sources: Collection[SSAValue], plan: Plan) -> bool:
    """If not, there is nothing to gain, as in most of a network."""
    return any(order != plan.computed.get(s, UNCHANGED) for s in sources for order in plan.demanded(s))


def _groups(nodes: Sequence[NodeOp], around: dict[NodeOp, list[SSAValue]]) -> list[set[NodeOp]]:
    """The sets of nodes that tensors connect."""
    at: dict[SSAValue, list[NodeOp]] = {}
    for node in nodes:
        for source in around[node]:
            at.setdefault(source, []).append(node)
    groups, seen = list[set[NodeOp]](), set[NodeOp]()
    for node in nodes:
        if node not in seen:
            groups.append(reachable([node], lambda n: [m for s in around[n] for m in at.pop(s, ())]))
            seen |= groups[-1]
    return groups


def _sink(node: NodeOp, plan: Plan) -> None:
    """Keeps a bias and an activation next to their convolution, even if the rest of their group went back."""
    if any(value in plan.computed for value in node.inputs) and (move := _move_after_inputs(node, plan)):
        plan.try_moves({node: move}, accepts_tie=True)


def _raise(node: NodeOp, plan: Plan) -> None:
    """Moves a node whose users all want its result in the same other order."""
    if len(node.outputs) != 1 or not node.inputs or node.outputs[0] in plan.transposes.after:
        return
    values, result = plan.values, node.outputs[0]
    if values.constant(result) is not None:
        return
    demanded = plan.demanded(result)
    if len(demanded) != 1 or not (wanted := demanded[0]):
        return
    for order in dict.fromkeys([wanted, UNCHANGED, values.target(values.rank(node.inputs[0]) or 0)]):
        move = following_move(node, order, values)
        if move and move.outputs.get(0) == wanted:
            is_smaller = any(
                _size(node.inputs[index], values) > _size(result, values) for index in move.inputs
            )
            if plan.try_moves({node: move}, accepts_tie=not is_smaller):
                return


def _size(value: SSAValue, values: Values) -> int:
    """As far as it is known."""
    return math.prod(size for size in values.shapes[value] or () if size is not None)
