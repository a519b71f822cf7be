"""The nodes that one run of a body needs, wired for the executor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from xdsl.ir import OpResult, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import CONTROL_PORT
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order, reachable
from tfg_dialect.ir.traits import Enter, Merge, NextIteration, Placeholder, V1ControlFlow, WritesVariable
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import producer, users
from tfg_dialect.semantics.running.demands import RunningPart
from tfg_dialect.semantics.running.memory import writes_buffer
from tfg_dialect.semantics.running.node_kernel import NodeKernel

__all__ = ["Edge", "Plan", "Step", "values_of"]


@dataclass(eq=False, slots=True)
class Step:
    node: NodeOp
    outputs: Sequence[SSAValue]
    part: RunningPart | None = None
    """What runs of a lowered node."""
    width: int = 0
    """The number of data inputs, of which `data_count` are waited for."""
    data_count: int = 0
    control_count: int = 0
    back_edges: int = 0
    """How many of the data inputs come from a NextIteration."""
    is_merge: bool = False
    writes_buffer: bool = False
    edges: list[Edge] = field(default_factory=list)
    results: list[int] = field(default_factory=list)
    """The outputs that the caller asked for."""
    kernel: NodeKernel | None = None
    """It is bound when the node first runs."""

    def index_of(self, value: SSAValue) -> int:
        return self.outputs.index(value) if type(value.owner) is GetResultOp else getattr(value, "index", 0)


def values_of(node: NodeOp) -> Sequence[SSAValue]:
    """Its outputs, or those that `get_result` picks from it if it is bundled."""
    if not node.is_bundled:
        return node.outputs
    return [op.results[0] for op in users(node.results[0]) if type(op) is GetResultOp] or node.outputs


Edge = tuple[int, Step, int]
"""An output, the step that it goes to, and which of its inputs it is. A control edge has `CONTROL_PORT` for both."""


class Plan:
    """`given` values come from outside: feeds, or the arguments of a function."""

    def __init__(
        self,
        given: Collection[SSAValue],
        wanted: Sequence[SSAValue],
        targets: Iterable[NodeOp],
        parts: Mapping[NodeOp, RunningPart],
    ) -> None:
        self.wanted, self._parts = wanted, parts
        self.given_edges: dict[SSAValue, list[Edge]] = {value: [] for value in given}
        # A placeholder that is fed has nothing left to do, even for those that wait for it.
        self._settled = {
            node for node in map(producer, given) if node is not None and node.has_trait(Placeholder)
        }
        roots = [*self._sources(wanted), *(node for node in targets if node not in self._settled)]
        nodes = post_order(roots, lambda node: self._sources(value for _, value in self._operands(node)))
        self.steps = {node: Step(node, values_of(node), parts.get(node), len(node.inputs)) for node in nodes}
        for step in self.steps.values():
            self._wire(step)
        for value in dict.fromkeys(wanted):
            if isinstance(value, OpResult) and value not in self.given_edges:
                step = self.steps[self._sources([value])[0]]
                step.results.append(step.index_of(value))
        self.starts = [step for step in self.steps.values() if not step.data_count + step.control_count]
        self.enter_counts = Counter(frame_name_of(node) for node in nodes if node.has_trait(Enter))
        self.has_control_flow = any(node.has_trait(V1ControlFlow) for node in nodes)

    def _sources(self, values: Iterable[SSAValue]) -> list[NodeOp]:
        found = (producer(value) for value in values if value not in self.given_edges)
        return [node for node in found if node is not None and node not in self._settled]

    def _operands(self, node: NodeOp) -> Iterable[tuple[int, SSAValue]]:
        """Those that the node waits for, with their positions."""
        if (part := self._parts.get(node)) is None:
            return enumerate(node.operands)
        return [(i, value) for i, value in enumerate(node.operands) if i in part.inputs or is_control(value)]

    def _wire(self, step: Step) -> None:
        step.is_merge, step.writes_buffer = step.node.has_trait(Merge), writes_buffer(step.node)
        for position, value in self._operands(step.node):
            source = producer(value)
            if is_control(value):
                if source is not None and source not in self._settled:
                    step.control_count += 1
                    self.steps[source].edges.append((CONTROL_PORT, step, CONTROL_PORT))
                continue
            step.data_count += 1
            if value in self.given_edges:
                self.given_edges[value].append((0, step, position))
            elif source is None:
                raise TfgError(f"{step.node.describe()}: input {position} is a part of an argument")
            else:
                self.steps[source].edges.append((self.steps[source].index_of(value), step, position))
                step.back_edges += source.has_trait(NextIteration)

    def kernels_before(self, node: NodeOp) -> list[NodeKernel | None]:
        """For each input of a node that is ready, the kernel that has computed it, if one has."""
        sources = (None if value in self.given_edges else producer(value) for value in node.inputs)
        return [self.steps[source].kernel if source and source in self.steps else None for source in sources]

    def deferred_steps(self, writes_first: bool) -> set[Step]:
        """Those to put off, so that writes into buffers and variables come as early or as late as they can."""
        writers = [n for n, step in self.steps.items() if step.writes_buffer or n.has_trait(WritesVariable)]
        if not writes_first:
            return {self.steps[node] for node in writers}
        urgent = reachable(writers, lambda node: self._sources(value for _, value in self._operands(node)))
        return {step for node, step in self.steps.items() if node not in urgent}

    def users_of(self, node: NodeOp) -> list[NodeOp]:
        return [step.node for _, step, _ in self.steps[node].edges]
