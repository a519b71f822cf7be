"""Follows the dead side of each Switch on a constant, and takes it out of the Merges that it reaches."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import forward_predecessors, post_order, reachable, topological_order
from tfg_dialect.ir.traits import Enter, Merge, NextIteration, Random, ReferenceTwin, SeesDeadInputs, Variable
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import comes_from, followers, incoming, predecessors, producer
from tfg_dialect.semantics.analysis.deadness import Deadness
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["DeadBranches"]

_MAX_SEARCHED = 5000


class DeadBranches:
    """Show it the nodes in its `order`, then call `erase`."""

    def __init__(self, body: Body, hazards: Hazards) -> None:
        self._body, self._hazards = body, hazards
        self._deadness = Deadness(body.module)
        self._values: set[SSAValue] = set()
        self._nodes: dict[Operation, None] = {}
        """The dead nodes, and the Switches whose live side has been rerouted."""
        self._enters: dict[str, list[NodeOp]] = {}
        for node in body.nodes:
            if node.has_trait(Enter) and not node.attr("is_constant"):
                self._enters.setdefault(frame_name_of(node), []).append(node)

    def order(self) -> list[NodeOp]:
        """Topological, and with the Merges of a loop after all the values that enter it."""

        def earlier(op: Operation | str) -> Iterable[Operation | str]:
            if isinstance(op, str):
                return self._enters.get(op, ())
            return [*forward_predecessors(op), *self._frames(op)]

        ops = post_order(self._body.nodes, earlier) if self._enters else topological_order(self._body.block)
        return [op for op in ops if isinstance(op, NodeOp)]

    @staticmethod
    def _frames(op: Operation) -> list[str]:
        sources = map(producer, op.inputs) if isinstance(op, NodeOp) and op.has_trait(Merge) else ()
        return [frame_name_of(node) for node in sources if node is not None and node.has_trait(Enter)]

    def _is_dead(self, value: SSAValue) -> bool:
        return value in self._values

    def take(self, switch: NodeOp, taken: int, controls: list[SSAValue]) -> None:
        """Notes which output of a Switch is live. `controls` are those that its predicate waits for."""
        body, live = self._body, switch.outputs[taken]
        self._values.update(value for value in switch.outputs if value is not live)
        self._nodes[switch] = None
        if live.first_use is not None or switch.control.first_use is not None:
            passed = body.add(
                "RefIdentity" if switch.has_trait(ReferenceTwin) else "Identity",
                [switch.inputs[0]],
                {key: a for key, a in switch.explicit_attributes.items() if key in ("T", "_class")},
                name=f"{switch.node_name}/taken",
                controls=[*switch.control_inputs, *controls],
                device=switch.device,
                before=switch,
            )
            body.redirect(live, passed.outputs[0])
            body.redirect(switch.control, passed.control)

    def visit(self, node: NodeOp) -> bool:
        """Returns whether the node is dead, or a Merge that has been dealt with."""
        if not self._values or not any(map(self._is_dead, incoming(node))):
            return False
        if self._body.is_fed(node) or node.has_trait(SeesDeadInputs):
            return False
        if node.has_trait(Merge):
            forward = [v for v in node.inputs if not comes_from(v, NextIteration)]
            if len(forward) < len(node.inputs):
                # A back edge brings nothing only if nothing live enters the loop.
                entering = [e.control for name in self._frames(node) for e in self._enters.get(name, ())]
                if not entering or not all(map(self._is_dead, [*forward, *entering])):
                    return True
            elif not all(map(self._is_dead, forward)):
                self._narrow(node)
                return True
        elif not self._deadness.stops_whole(node, self._is_dead):
            return False
        self._values.update(node.results)
        self._nodes[node] = None
        return True

    def _narrow(self, merge: NodeOp) -> None:
        body, inputs = self._body, merge.inputs
        live = [index for index, value in enumerate(inputs) if not self._is_dead(value)]
        if len(live) == len(inputs) or merge.has_trait(ReferenceTwin) or len(merge.outputs) != 2:
            return
        if self._would_lose_effect(merge):
            remark(
                merge,
                "not folded: removing its dead inputs could drop a side effect that only they depend on",
            )
            return
        needs_index = merge.outputs[1].first_use is not None or body.is_fetched(merge.outputs[1])
        values, name = [inputs[index] for index in live], f"{merge.node_name}/live"
        # A Merge is live even if its control inputs are dead, which an Identity is not.
        if len(live) > 1 or merge.control_inputs:
            if not needs_index or live == list(range(len(live))):
                body.replace(merge, body.add("Merge", [values], name=name, before=merge))
        elif needs_index:
            after = [body.control_of(values[0])]
            index = body.constant(np.int32(live[0]), name=f"{name}_index", controls=after, before=merge)
            body.redirect(merge.outputs[1], index.outputs[0])
            if body.is_fetched(merge.outputs[1]):
                body.replace(merge, body.add("IdentityN", [[*values, index]], name=name, before=merge))
            else:
                body.replace(merge, body.add("Identity", values, name=name, before=merge))
        else:
            body.replace(merge, body.add("Identity", values, name=name, before=merge))

    @cached_property
    def _writers(self) -> set[Operation]:
        nodes = (
            node for node in self._body.nodes if not (node.has_trait(Variable) or node.has_trait(Random))
        )
        return {node for node in nodes if self._hazards.of(node) >= Hazard.WRITE}

    @cached_property
    def _names_after_writers(self) -> set[str]:
        """By name, which a node that replaces another takes over."""
        found = reachable(self._writers, followers)
        return {op.node_name for op in found if isinstance(op, NodeOp)}

    def _would_lose_effect(self, merge: NodeOp) -> bool:
        """Whether the dead inputs may need a live side effect that the other inputs do not need."""
        names = self._names_after_writers
        if merge.node_name not in names:
            return False
        starts = [value.owner for value in merge.inputs if self._is_dead(value)]
        cone = _search(starts, lambda op: predecessors(op) if op in self._nodes else ())
        if len(cone) > _MAX_SEARCHED:
            return True
        needed = {
            op
            for op in cone
            if op not in self._nodes and isinstance(op, NodeOp) and self._follows_writer(op, names)
        }
        others = [value.owner for value in merge.operands if is_control(value) or not self._is_dead(value)]

        def onwards(op: Operation) -> list[Operation]:
            needed.discard(op)  # pyright: ignore[reportArgumentType]
            return predecessors(op) if needed else []

        _search(others, onwards)
        return bool(needed)

    @staticmethod
    def _follows_writer(node: NodeOp, names: set[str]) -> bool:
        """A node that was added since is judged by its sources."""
        return any(getattr(op, "node_name", None) in names for op in [node, *predecessors(node)])

    def erase(self) -> list[Operation]:
        """Erases the dead nodes that nothing else needs, and returns what they used."""
        body, nodes = self._body, self._nodes

        def is_needed(op: Operation) -> bool:
            is_pinned = isinstance(op, NodeOp) and body.is_pinned(op)
            return is_pinned or any(user not in nodes for user in followers(op))

        kept = reachable(filter(is_needed, nodes), lambda op: filter(nodes.__contains__, predecessors(op)))
        doomed = [op for op in nodes if op not in kept and isinstance(op, NodeOp)]
        sources = [source for op in doomed for source in predecessors(op)]
        if doomed:
            body.erase(doomed)
        return sources


def _search(
    starts: Iterable[object], successors: Callable[[Operation], Iterable[Operation]]
) -> set[Operation]:
    """Breadth first, and no further than just past the limit."""
    pending = deque(op for op in starts if isinstance(op, Operation))
    found = set(pending)
    while pending and len(found) <= _MAX_SEARCHED:
        for op in successors(pending.popleft()):
            if op not in found:
                found.add(op)
                pending.append(op)
    return found
