"""Runs the nodes of a plan, and the functions that they call."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.library import gradients_of
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.traits import (
    Forwards,
    Merge,
    NotCompilable,
    PartitionedCall,
    Placeholder,
    ReferenceTwin,
    RunsFunctions,
    Switch,
    SymbolicGradient,
    V1ControlFlow,
    While,
)
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.branches import branches_of, is_true, taken_branch, taken_output
from tfg_dialect.semantics.analysis.calls import Call, resolve_call, resolve_reference
from tfg_dialect.semantics.analysis.deadness import Deadness
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.ordering import nodes_run_by_a_call
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.semantics.errors import KernelError, LimitExceeded, Unsupported
from tfg_dialect.semantics.ops.core.computing import evaluate, has_kernel
from tfg_dialect.semantics.ops.core.faults import check_output_count, name_node
from tfg_dialect.semantics.ops.core.op_parts import PartKind
from tfg_dialect.semantics.ops.core.size_limit import require_room
from tfg_dialect.semantics.ops.kernel_support.values import SessionState, dereference
from tfg_dialect.semantics.running.dataflow import DEAD, Dataflow
from tfg_dialect.semantics.running.demands import CONDITION, Demand, Demands
from tfg_dialect.semantics.running.memory import Memory
from tfg_dialect.semantics.running.plan import Plan, Step
from tfg_dialect.trampoline import Task, complete

__all__ = ["Executor", "Observer", "Trace", "failed_node"]

Observer = Callable[[NodeOp, Sequence[Any]], None]
"""Is shown the outputs of each node of the graph that runs."""


@dataclass
class Trace:
    """What came of running a body."""

    values: dict[SSAValue, Any]
    finished: set[NodeOp]
    failures: dict[NodeOp, TfgError] = field(default_factory=dict)


class Executor:
    def __init__(self, module: ModuleOp, state: SessionState, max_steps: int, max_depth: int) -> None:
        self._module, self._state = module, state
        self._max_steps, self._max_depth = max_steps, max_depth
        self._runtime, self._instances = Runtime(module), Instances()
        self._demands = Demands(module, self._runtime, self._instances)
        self._plans: dict[tuple[FuncOp, Demand | None], Plan] = {}
        self.memory = Memory()
        self.memory.expect(node for function in functions_of(module).values() for node in function.nodes)
        self.steps = 0

    def plan(
        self, given: Collection[SSAValue], wanted: Sequence[SSAValue], targets: Sequence[NodeOp]
    ) -> Plan:
        """For a run of the graph. A node that is asked for by its name runs whole."""
        named = [*filter(None, (producer(value) for value in wanted if value not in given)), *targets]
        roots = [value for node in named for value in node.results]
        return Plan(given, wanted, targets, complete(self._demands.of_body(roots, set(given))).parts)

    def execute(
        self, plan: Plan, given: Mapping[SSAValue, Any], observer: Observer | None, keep_going: bool
    ) -> Trace:
        """With `keep_going`, a node of the plan that fails stops only what depends on it."""
        self.steps = 0
        self.memory.expect(plan.steps)
        given = {value: self.memory.detached(array) for value, array in given.items()}
        return complete(self._body(plan, given, None, 0, observer, keep_going))

    def _body(
        self,
        plan: Plan,
        given: Mapping[SSAValue, Any],
        function: FuncOp | None,
        depth: int,
        observer: Observer | None = None,
        keep_going: bool = False,
    ) -> Task[Trace]:
        flow = Dataflow(plan, given)
        trace = Trace(flow.values, flow.finished)
        for firing in flow:
            node, inputs, outputs = firing.step.node, firing.inputs, None
            try:
                self._count_step()
                if inputs is not None and not self._is_stopped(firing.step, inputs):
                    if is_malformed(node):
                        raise Unsupported("the node does not fit its signature")
                    if node.has_trait(V1ControlFlow):
                        outputs = _route(node, inputs)
                    elif has_kernel(node.op_type):
                        outputs = self._compute(node, inputs)
                    else:
                        outputs = yield from self._run_functions(
                            firing.step, [*map(dereference, inputs)], depth
                        )
                    if len(outputs) != len(node.results) - 1:
                        raise KernelError(f"it gave {len(outputs)} outputs, not {len(node.outputs)}")
                    if observer is not None:
                        observer(node, [*map(self.memory.detached, outputs)])
                flow.finish(firing, outputs)
            except TfgError as error:
                _locate(error, node, function)
                if not keep_going:
                    raise
                trace.failures[node] = error
        return trace

    def _is_stopped(self, step: Step, inputs: list[Any]) -> bool:
        """Whether a lowered node is dead because an input that it needs is."""
        if step.part is None or not any(inputs[index] is DEAD for index in step.part.inputs):
            return False
        dead = {value for value, given in zip(step.node.inputs, inputs, strict=True) if given is DEAD}
        if not self._deadness.stops_whole(step.node, dead.__contains__):
            raise Unsupported("it is lowered, and parts of it may run although an input is dead")
        return True

    @cached_property
    def _deadness(self) -> Deadness:
        return Deadness(self._module)

    def _count_step(self) -> None:
        self.steps += 1
        if self.steps > self._max_steps:
            raise LimitExceeded(f"the run takes more than {self._max_steps} steps")

    def _compute(self, node: NodeOp, inputs: list[Any]) -> list[Any]:
        try:
            attrs, state = node.attrs, self._state
            if node.has_trait(NotCompilable) and self._runtime.is_compiled(node):
                raise KernelError("it is compiled, and XLA has no kernel for it")
            arrays = self.memory.arrays_in(inputs) if self.memory.is_written else None
            if not node.has_trait(Forwards):  # A huge splat may be passed on, which takes no room.
                require_room(node.op_type, inputs, attrs)
            outputs = evaluate(
                node.op_type, inputs, attrs, state=state, node_name=node.node_name, signature=node.signature
            )
            if len(outputs) != len(node.results) - 1:
                check_output_count(node, len(outputs), PartKind.KERNEL)
            return outputs if arrays is None else self.memory.settle(node, inputs, arrays, outputs)
        except OpBug as bug:
            name_node(bug, node, with_function=True)
            raise
        except MemoryError as error:
            raise LimitExceeded("there is not enough memory") from error

    def _run_functions(self, step: Step, inputs: list[Any], depth: int) -> Task[list[Any]]:
        """A node with no kernel must be a call, a branch or a loop."""
        node, demand = step.node, step.part and step.part.demand
        if node.has_trait(Placeholder):
            raise KernelError("it needs a value")
        if not (node.has_trait(RunsFunctions) or node.has_trait(SymbolicGradient)):
            if (call := resolve_call(node)) is None:
                raise Unsupported(f"there is no kernel for {node.op_type}")
        elif node.has_trait(PartitionedCall):
            call = self._resolve(node.attributes.get("f"))
        elif node.has_trait(SymbolicGradient):
            call = self._gradient(node.attributes.get("f"))
        elif not node.has_trait(While):
            call, inputs = self._resolve(taken_branch(node, _predicate(inputs[:1]))), inputs[1:]
        else:
            condition, body = map(self._resolve, branches_of(node))
            while is_true(_predicate((yield self._call(condition, demand and CONDITION, inputs, depth + 1)))):
                self._count_step()
                inputs = yield self._call(body, demand, inputs, depth + 1)
            return inputs
        return (yield self._call(call, demand, inputs, depth + 1))

    def _resolve(self, reference: Attribute | None) -> Call:
        if (call := resolve_reference(self._module, reference)) is None:
            name = reference.callee if isinstance(reference, FuncAttr) else ""
            raise Unsupported(f"there is no function '{name}'")
        return call

    def _gradient(self, reference: Attribute | None) -> Call:
        name = reference.callee if isinstance(reference, FuncAttr) else ""
        gradient = dict(gradients_of(self._module)).get(name)
        if gradient is None or not isinstance(reference, FuncAttr):
            raise Unsupported(f"the library has no gradient function for '{name}', and none is derived")
        return self._resolve(FuncAttr.of(gradient, reference.attributes))

    def _call(
        self, call: Call, demand: Demand | None, arguments: Sequence[Any], depth: int
    ) -> Task[list[Any]]:
        """Without a `demand` the function runs whole."""
        if depth > self._max_depth:
            raise LimitExceeded(f"calls nest more than {self._max_depth} deep")
        function = self._instances.get(call)
        if (plan := self._plans.get((function, demand))) is None:
            plan = self._plans[function, demand] = yield from self._plan_function(function, demand)
        if len(arguments) != len(plan.given_edges):
            raise KernelError(f"{function.describe()} takes {len(plan.given_edges)} arguments")
        trace = yield from self._body(
            plan, dict(zip(plan.given_edges, arguments, strict=True)), function, depth
        )
        if any(trace.values.get(value, DEAD) is DEAD for value in plan.wanted):
            raise KernelError(f"a result of {function.describe()} is dead")
        return [dereference(trace.values.get(value, DEAD)) for value in function.return_op.values]

    def _plan_function(self, function: FuncOp, demand: Demand | None) -> Task[Plan]:
        end = function.return_op
        if demand is None:
            targets = filter(nodes_run_by_a_call(function).__contains__, function.nodes)
            return Plan(function.argument_values, end.values, targets, {})
        wanted = [end.values[index] for index in sorted(demand.results)]
        targets = filter(None, map(producer, end.controls if demand.token else ()))
        needs = yield self._demands.of_function(function, demand)
        return Plan(function.argument_values, wanted, targets, needs.parts)


def _predicate(values: Sequence[Any]) -> Any:
    if len(values) != 1 or not isinstance(values[0], np.ndarray):
        raise KernelError("the predicate must be one tensor")
    return values[0]


def _route(node: NodeOp, inputs: list[Any]) -> list[Any]:
    """The outputs of an op of TF1 control flow."""
    if not node.has_trait(ReferenceTwin):
        inputs = [*map(dereference, inputs)]
    if node.has_trait(Switch):
        taken = taken_output(node, _predicate([dereference(inputs[1])]))
        return [inputs[0] if index == taken else DEAD for index in range(len(node.outputs))]
    if node.has_trait(Merge):
        index = next(index for index, value in enumerate(inputs) if value is not DEAD)
        return [inputs[index], np.array(index, np.int32)][: len(node.outputs)]
    return inputs


def _locate(error: TfgError, node: NodeOp, function: FuncOp | None) -> None:
    """Names the node that failed and the node of the graph that led there, but not each call between."""
    if function is None or failed_node(error) is None:
        cause = str(error).removeprefix(f"{node.op_type}: ")
        error.args = (f"{f'{function.describe()}: ' if function else ''}{node.describe()}: {cause}",)
        vars(error).setdefault("failed_node", node)


def failed_node(error: TfgError) -> NodeOp | None:
    """The innermost node that an error of a run came from."""
    return vars(error).get("failed_node")
