"""Which parts of a lowered If, Case, While or call run, by the rule in `ir/tokens.py`.

TensorFlow replaces such a node with the nodes of its functions, and then prunes the graph. So a write in
a branch happens only if the run needs an output or a token that waits for it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import heappop, heappush

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import post_order
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Branching, V1ControlFlow, While
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.calls import CallGraph, resolve_callees
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.trampoline import Task

__all__ = ["CONDITION", "Demand", "Demands", "Needs", "RunningPart"]


@dataclass(frozen=True)
class Demand:
    """What is asked of a function: some of its results, and perhaps its control results."""

    results: frozenset[int] = frozenset()
    token: bool = False


CONDITION = Demand(frozenset({0}))


@dataclass(frozen=True)
class RunningPart:
    """The part of a lowered node that runs."""

    inputs: frozenset[int]
    demand: Demand
    """What is asked of the callee, of each branch, or of a loop's body."""


@dataclass
class Needs:
    """What a run of a body needs."""

    values: set[SSAValue] = field(default_factory=set)
    parts: dict[NodeOp, RunningPart] = field(default_factory=dict)
    """A node that is not here runs whole."""


class Demands:
    """Works out the needs of the graph, and of the functions that are lowered into it."""

    def __init__(self, module: ModuleOp, runtime: Runtime, instances: Instances) -> None:
        self._module, self._runtime, self._instances = module, runtime, instances
        self._needs: dict[tuple[FuncOp, Demand], Needs] = {}

    def of_function(self, function: FuncOp, demand: Demand) -> Task[Needs]:
        if (function, demand) not in self._needs:
            end = function.return_op
            roots = [
                *(end.values[index] for index in demand.results),
                *(end.controls if demand.token else ()),
            ]
            self._needs[function, demand] = yield self.of_body(roots, ())
        return self._needs[function, demand]

    def of_body(self, roots: Sequence[SSAValue], given: Collection[SSAValue]) -> Task[Needs]:
        """What `roots` need, short of the `given` values."""

        def sources(values: Iterable[SSAValue]) -> list[NodeOp]:
            return [node for value in values if value not in given and (node := producer(value))]

        nodes = post_order(sources(roots), lambda node: sources(node.operands))
        lowered = {node: -position for position, node in enumerate(nodes) if self._functions_of(node)}
        has_frames = bool(lowered) and any(node.has_trait(V1ControlFlow) for node in nodes)
        needs, pending, whole = Needs(), list(roots), set[NodeOp]()
        # A lowered node is looked at after its users, so that it is seldom looked at twice.
        waiting: list[int] = []
        while pending or waiting:
            if not pending:
                position = heappop(waiting)
                if position not in waiting[:1]:
                    node = nodes[-position]
                    needs.parts[node] = part = yield from self._part(node, needs.values, has_frames)
                    pending += [*(node.inputs[index] for index in part.inputs), *node.control_inputs]
            elif (value := pending.pop()) not in needs.values:
                needs.values.add(value)
                for node in sources([value]):
                    if node in lowered:
                        heappush(waiting, lowered[node])
                    elif node not in whole:
                        whole.add(node)
                        pending += node.operands
        return needs

    def _part(self, node: NodeOp, needed: set[SSAValue], has_frames: bool) -> Task[RunningPart]:
        used = [value for value in node.results if value in needed]
        demand = Demand(_indices(used), any(map(is_control, used)))
        functions = self._functions_of(node)
        if node.has_trait(While):
            return (yield from self._part_of_loop(*functions, demand=demand))
        first = int(node.has_trait(Branching))
        inputs = set(range(first))
        for function in functions:
            inputs |= {first + index for index in (yield from self._arguments(function, demand))}
        if has_frames and not inputs and not node.control_inputs:
            inputs = set(range(len(node.inputs))[:1])  # It says in which frame the node runs.
        return RunningPart(frozenset(inputs), demand)

    def _part_of_loop(self, condition: FuncOp, body: FuncOp, demand: Demand) -> Task[RunningPart]:
        carried = frozenset(range(len(body.argument_values))) if demand.token else demand.results
        carried |= yield from self._arguments(condition, CONDITION)
        while not (read := (yield from self._arguments(body, Demand(carried, True)))) <= carried:
            carried |= read
        return RunningPart(carried, Demand(carried, True))

    def _arguments(self, function: FuncOp, demand: Demand) -> Task[frozenset[int]]:
        needed = (yield self.of_function(function, demand)).values
        pairs = zip(function.argument_values, function.argument_controls, strict=True)
        return frozenset(index for index, pair in enumerate(pairs) if not needed.isdisjoint(pair))

    def _functions_of(self, node: NodeOp) -> list[FuncOp]:
        """The functions that are lowered in the place of a node. None if it runs whole."""
        if not asks_for_lowering(node) or is_malformed(node) or not self._runtime.is_lowered_in_graph(node):
            return []
        calls = resolve_callees(node, self._module)
        if any(call is None or call.function.sym_name in self._recursive for call in calls):
            return []
        try:
            functions = [self._instances.get(call) for call in calls if call is not None]
        except TfgError:
            return []  # Running the node whole says what is wrong.
        return functions if _fit(node, functions) else []

    @cached_property
    def _recursive(self) -> set[str]:
        return CallGraph(self._module).recursive()


def _indices(values: Iterable[SSAValue]) -> frozenset[int]:
    return frozenset(value.index for value in values if isinstance(value, OpResult) and not is_control(value))


def _fit(node: NodeOp, functions: Sequence[FuncOp]) -> bool:
    """Whether the counts of arguments and results agree. If not, running the node whole says what is wrong."""
    arguments, results = len(node.inputs) - node.has_trait(Branching), len(node.outputs)
    expected = [(arguments, results)] * len(functions)
    if node.has_trait(While):
        expected = [(arguments, 1), (arguments, arguments)]
    return expected == [(len(f.argument_values), len(f.return_op.values)) for f in functions]
