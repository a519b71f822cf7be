"""Whether several roots may be computed together, so that each comes to wait for the inputs of all."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.ir.uses import incoming, producer
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.needed_by import NeededBy

__all__ = ["CYCLE", "objection_to_merging"]

CYCLE = "one root depends on another, so merging them would make a cycle"
_STEPS_PER_VALUE, _STEPS_PER_NODE = 16, 32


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
    needs = {match.analyses.get(NeededBy).of(root, match.body) for root in roots}
    # A function may compute a result in vain. That costs time, but cannot need a feed or start an effect.
    if len(needs if match.body.is_graph else {*map(bool, needs)}) > 1:
        return "the roots are needed by different entry points or results"
    matched, ancestry = set(nodes), _Ancestry(match, len(roots))
    for number, root in enumerate(roots):
        ancestry.add(_needs(root, matched), 1 << number)
    ancestry.add((value for value in also if producer(value) not in matched), 0)
    if (unshared := ancestry.unshared(set(roots))) is None:
        return "it would take too long to show that the roots do not depend on each other"
    for value in unshared:
        if (node := producer(value)) in roots:
            return CYCLE
        if ancestry.is_hazard(value):
            cause = node.describe() if node is not None else "an argument"
            return f"only one root waits for {cause}, which has a side effect or may be dead"
        if node is None and len(needs) > 1:
            return (
                "the roots take different arguments for different results, which a caller may need one by one"
            )
    return ""


def _needs(root: NodeOp, matched: set[NodeOp]) -> Iterator[SSAValue]:
    """The values and tokens that enter the match on the way to one root. A token never belongs to it."""
    for node in reachable(
        [root], lambda node: matched.intersection(filter(None, map(producer, node.inputs)))
    ):
        yield from (value for value in node.inputs if producer(value) not in matched)
        yield from node.control_inputs


class _Budget:
    """Each search may take a few steps, and all together a few more for each node. So the cost stays linear."""

    def __init__(self, module: ModuleOp) -> None:
        self.steps = _STEPS_PER_NODE * len(nested_nodes(module))


class _Ancestry:
    """Searches back from all roots at once, as git does for a merge base, until what is left is shared by all.

    Each value gets a bit for each root that is sure to wait for it.
    """

    def __init__(self, match: Match, root_count: int) -> None:
        self._body, self._block, self._hazards = match.body, match.root.parent, match.analyses.get(Hazards)
        self._budget = match.analyses.get(_Budget)
        self._all = (1 << root_count) - 1
        self._bits: dict[SSAValue, int] = {}
        self._sources: dict[SSAValue, Sequence[SSAValue]] = {}
        """For the values that have been passed, those that they are sure to wait for."""
        self._queue: deque[SSAValue] = deque()

    def add(self, values: Iterable[SSAValue], bits: int) -> None:
        pending = [*values]
        while pending:
            value = self._key(pending.pop())
            if value not in self._bits:
                self._bits[value] = bits
                self._queue.append(value)
            elif bits & ~self._bits[value]:
                self._bits[value] |= bits
                pending += self._sources.get(value, ())

    def unshared(self, roots: set[NodeOp]) -> list[SSAValue] | None:
        """What only some of the roots wait for, or just one of the `roots`. None if the search is too long."""
        self._budget.steps += _STEPS_PER_VALUE * len(self._queue)
        while self._queue:
            value = self._queue.popleft()
            if (node := producer(value)) in roots:
                return [value]
            if not self._budget.steps:
                return None
            self._budget.steps -= 1
            if self._bits[value] == self._all or node is None or node.parent is not self._block:
                continue
            if self.is_hazard(value):
                continue  # It is an obstacle unless it turns out to be shared, and then so are its sources.
            # A call need not wait for all its inputs, and a feed cuts them off.
            is_sure = not (referenced_names(node) or self._body.is_fed(node))
            self._sources[value] = incoming(node) if is_sure else ()
            self.add(incoming(node), self._bits[value] if is_sure else 0)
        return [value for value, bits in self._bits.items() if bits != self._all]

    def is_hazard(self, value: SSAValue) -> bool:
        if (node := producer(value)) is None:
            return self._hazards.behind(value) > Hazard.READ
        if node.parent is not self._block:  # What a region captures is ready before the region runs.
            return False
        return node.has_trait(V1ControlFlow) or self._hazards.of(node) > Hazard.READ

    def _key(self, value: SSAValue) -> SSAValue:
        """To wait for one output of an ordinary node is to wait for all of it."""
        node = producer(value)
        return node.control if node is not None and self._body.has_own_token(value) else value
