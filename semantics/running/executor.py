"""Runs the nodes of a plan, and the functions that they call."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any, NamedTuple, Protocol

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
    BatchesCalls,
    For,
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
from tfg_dialect.semantics.analysis.elementwise import is_elementwise
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.ordering import nodes_run_by_a_call
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.semantics.errors import KernelError, LimitExceeded, Unsupported
from tfg_dialect.semantics.ops.core.computing import has_kernel
from tfg_dialect.semantics.ops.core.faults import name_node
from tfg_dialect.semantics.ops.kernel_support.values import SessionState, dereference
from tfg_dialect.semantics.running.dataflow import DEAD, Dataflow
from tfg_dialect.semantics.running.demands import CONDITION, Demand, Demands
from tfg_dialect.semantics.running.memory import Memory
from tfg_dialect.semantics.running.node_kernel import NodeKernel
from tfg_dialect.semantics.running.plan import Plan, Step
from tfg_dialect.semantics.running.replay import Replay
from tfg_dialect.trampoline import Task, complete

__all__ = ["Execution", "Executor", "Observer", "Probe", "failed_node"]

_MAX_KERNEL_DEPTH = 16

Observer = Callable[[NodeOp, Sequence[Any]], None]
"""Is shown the outputs of each node of the graph that runs."""


class Probe(Protocol):
    """Takes part in the running of each node, in the graph and in functions."""

    changes_values: bool
    """Whether `after` may give other outputs than it is shown."""
    writes_first: bool | None
    """See `Dataflow`."""

    def before(self, node: NodeOp, inputs: Sequence[Any], scope: int) -> list[Any] | None:
        """Outputs to use in place of running the node, or None."""
        ...

    def after(self, node: NodeOp, inputs: Sequence[Any] | None, outputs: list[Any] | None) -> Any:
        """The outputs to pass on. They are None if the node is dead."""
        ...

    def scope_of(self, caller: NodeOp, scope: int) -> int:
        """The scope of the nodes that `caller` runs. That of the graph is 0."""
        ...

    def enter(self, function: FuncOp) -> None: ...


class _Frame(NamedTuple):
    function: FuncOp | None = None
    depth: int = 0
    scope: int = 0


@dataclass
class Execution:
    """What came of running a body."""

    values: dict[SSAValue, Any]
    finished: set[NodeOp]
    failures: dict[NodeOp, TfgError] = field(default_factory=dict)


class Executor:
    def __init__(self, module: ModuleOp, state: SessionState, max_steps: int, max_depth: int) -> None:
        self._module, self._state = module, state
        self.max_steps, self._max_depth = max_steps, max_depth
        self._runtime, self._instances = Runtime(module), Instances()
        self._demands = Demands(module, self._runtime, self._instances)
        self._plans: dict[tuple[FuncOp, Demand | None], Plan] = {}
        self._orders: dict[Plan, list[Step]] = {}
        self._replays: dict[Plan, Replay] = {}
        self.probe: Probe | None = None
        self.memory = Memory()
        self.memory.expect(node for function in functions_of(module).values() for node in function.nodes)
        self.steps = 0
        self._kernel_depth = 0
        state.call_function = self._call_for_kernel
        state.is_elementwise = cache(partial(is_elementwise, module))

    def plan(
        self, given: Collection[SSAValue], wanted: Sequence[SSAValue], targets: Sequence[NodeOp]
    ) -> Plan:
        """For a run of the graph. A node that is asked for by its name runs whole."""
        named = [*filter(None, (producer(value) for value in wanted if value not in given)), *targets]
        roots = [value for node in named for value in node.results]
        return Plan(given, wanted, targets, complete(self._demands.of_body(roots, set(given))).parts)

    def execute(
        self, plan: Plan, given: Mapping[SSAValue, Any], observer: Observer | None, keep_going: bool
    ) -> Execution:
        """With `keep_going`, a node of the plan that fails stops only what depends on it."""
        self.steps = 0
        if plan not in self._orders:
            self.memory.expect(plan.steps)
        given = {value: self.memory.own_copy(array) for value, array in given.items()}
        with np.errstate(all="ignore"):
            if keep_going or observer is not None or (replay := self._replay_of(plan, None)) is None:
                return complete(self._schedule(plan, given, _Frame(), observer, keep_going))
            results = complete(self._replay(replay, [given[value] for value in plan.given_edges], _Frame()))
            return Execution(dict(zip(plan.wanted, results, strict=True)), replay.finished)

    def _replay_of(self, plan: Plan, function: FuncOp | None) -> Replay | None:
        """None if the plan has not run yet, or if this run must be scheduled to be watched or stopped."""
        if self.probe is not None or self.memory.is_written or (order := self._orders.get(plan)) is None:
            return None
        if (replay := self._replays.get(plan)) is None:
            results = plan.wanted if function is None else function.return_op.values
            replay = self._replays[plan] = Replay(plan, order, results)
        return replay if self.steps + replay.step_count <= self.max_steps else None

    def _schedule(
        self,
        plan: Plan,
        given: Mapping[SSAValue, Any],
        frame: _Frame,
        observer: Observer | None = None,
        keep_going: bool = False,
    ) -> Task[Execution]:
        """Runs each node when its inputs have arrived."""
        probe, order = self.probe, list[Step]()
        flow = Dataflow(plan, given, writes_first=None if probe is None else probe.writes_first)
        execution = Execution(flow.values, flow.finished)
        for firing in flow:
            step, inputs, outputs = firing.step, firing.inputs, None
            node = step.node
            try:
                self._count_step()
                if inputs is not None and not self._is_stopped(step, inputs):
                    if probe is not None:
                        outputs = probe.before(node, inputs, frame.scope)
                    if outputs is None:
                        outputs = self._compute(plan, step, inputs)
                    if outputs is None:
                        outputs = yield from self._run_functions(step, [*map(dereference, inputs)], frame)
                    _require_output_count(step, outputs)
                    if observer is not None:
                        observer(node, [*map(self.memory.detached, outputs)])
                if probe is not None:
                    outputs = probe.after(node, inputs, outputs)
                flow.finish(firing, outputs)
            except (TfgError, OpBug, MemoryError) as raised:
                error = _located(raised, node, frame.function)
                if not keep_going or not isinstance(error, TfgError):
                    raise error from error.__cause__
                # A traceback would keep all values of the run alive.
                error.__cause__ = error.__context__ = None
                execution.failures[node] = error.with_traceback(None)
            if not plan.has_control_flow:
                order.append(step)
        if order and len(order) == len(plan.steps) and not execution.failures and probe is None:
            self._orders[plan] = order
        return execution

    def _replay(self, replay: Replay, given: Sequence[Any], frame: _Frame) -> Task[list[Any]]:
        """Runs the nodes in the order of an earlier run, without those whose outputs are constant."""
        slots = replay.start(given)
        self.steps += replay.step_count
        for step, kernel, sources, targets, freed in replay.instructions:
            inputs = [slots[slot] for slot in sources]
            try:
                if kernel is None:
                    outputs = yield from self._run_functions(step, [*map(dereference, inputs)], frame)
                else:
                    outputs = kernel(inputs)
                if len(outputs) != targets.stop - targets.start:
                    _require_output_count(step, outputs)
            except (TfgError, OpBug, MemoryError) as raised:
                error = _located(raised, step.node, frame.function)
                raise error from error.__cause__
            slots[targets] = outputs
            for slot in freed:
                slots[slot] = None
        return [slots[slot] for slot in replay.results]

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
        if self.steps > self.max_steps:
            raise LimitExceeded(f"the run takes more than {self.max_steps} steps")

    def _compute(self, plan: Plan, step: Step, inputs: list[Any]) -> list[Any] | None:
        """The outputs of a node, or None if it has no kernel."""
        node = step.node
        if step.kernel is None:
            if is_malformed(node):
                raise Unsupported("the node does not fit its signature")
            if node.has_trait(V1ControlFlow):
                return _route(node, inputs)
            if not has_kernel(node.op_type):
                return None
            if node.has_trait(NotCompilable) and self._runtime.is_compiled(node):
                raise KernelError("it is compiled, and XLA has no kernel for it")
            step.kernel = NodeKernel(node, self._state, plan.kernels_before(node))
        if self.memory.is_written:
            arrays = self.memory.arrays_in(inputs)
            return self.memory.settle(node, inputs, arrays, step.kernel.compute(inputs))
        if self.probe is not None and self.probe.changes_values:
            return step.kernel.compute(inputs)
        return step.kernel(inputs)

    def _run_functions(self, step: Step, inputs: list[Any], caller: _Frame) -> Task[list[Any]]:
        """A node with no kernel must be a call, a branch or a loop."""
        node, demand = step.node, step.part and step.part.demand
        scope = caller.scope if self.probe is None else self.probe.scope_of(node, caller.scope)
        frame = _Frame(None, caller.depth + 1, scope)
        if node.has_trait(Placeholder):
            raise KernelError("it needs a value")
        if node.has_trait(For):
            body, bounds, inputs = self._resolve(node.attributes.get("body")), inputs[:3], inputs[3:]
            for index in _indices(bounds):
                self._count_step()
                inputs = yield self._call(body, None, [np.array(index, np.int32), *inputs], frame)
            return inputs
        if node.has_trait(BatchesCalls):
            call = self._resolve(node.attributes.get("f"))
        elif not (node.has_trait(RunsFunctions) or node.has_trait(SymbolicGradient)):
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
            while is_true(_predicate((yield self._call(condition, demand and CONDITION, inputs, frame)))):
                self._count_step()
                inputs = yield self._call(body, demand, inputs, frame)
            return inputs
        return (yield self._call(call, demand, inputs, frame))

    def _call_for_kernel(self, reference: Attribute, arguments: Sequence[Any]) -> list[Any]:
        """These calls nest on Python's own stack, so they have a lower limit."""
        if self._kernel_depth == _MAX_KERNEL_DEPTH:
            raise LimitExceeded(f"kernels call functions more than {_MAX_KERNEL_DEPTH} deep")
        self._kernel_depth += 1
        try:
            return complete(self._call(self._resolve(reference), None, arguments, _Frame(depth=1)))
        finally:
            self._kernel_depth -= 1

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
        self, call: Call, demand: Demand | None, arguments: Sequence[Any], frame: _Frame
    ) -> Task[list[Any]]:
        """Without a `demand` the function runs whole."""
        if frame.depth > self._max_depth:
            raise LimitExceeded(f"calls nest more than {self._max_depth} deep")
        function = self._instances.get(call)
        if self.probe is not None:
            self.probe.enter(call.function)
        if (plan := self._plans.get((function, demand))) is None:
            plan = self._plans[function, demand] = yield from self._plan_function(function, demand)
        if len(arguments) != len(plan.given_edges):
            raise KernelError(f"{function.describe()} takes {len(plan.given_edges)} arguments")
        frame = _Frame(function, frame.depth, frame.scope)
        if (replay := self._replay_of(plan, function)) is not None:
            return [*map(dereference, (yield from self._replay(replay, arguments, frame)))]
        given = dict(zip(plan.given_edges, arguments, strict=True))
        execution = yield from self._schedule(plan, given, frame)
        if any(execution.values.get(value, DEAD) is DEAD for value in plan.wanted):
            raise KernelError(f"a result of {function.describe()} is dead")
        return [dereference(execution.values.get(value, DEAD)) for value in function.return_op.values]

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


def _indices(bounds: Sequence[Any]) -> range:
    """Those of a For."""
    if not all(isinstance(x, np.ndarray) and x.shape == () for x in bounds):
        raise KernelError("start, limit and delta must be scalars")
    start, limit, delta = map(int, bounds)
    if (limit - start) * delta < 0 or (delta == 0 and start != limit):
        raise KernelError(f"cannot count from {start} to {limit} in steps of {delta}")
    return range(start, limit, delta or 1)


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


def _require_output_count(step: Step, outputs: Sequence[Any]) -> None:
    if len(outputs) != len(step.outputs):
        raise KernelError(f"it returned {len(outputs)} outputs, not {len(step.outputs)}")


def _located(error: Exception, node: NodeOp, function: FuncOp | None) -> Exception:
    """Names the node that failed and the node of the graph that led there, but not each call between."""
    if isinstance(error, MemoryError):
        error = LimitExceeded("there is not enough memory")
    if isinstance(error, OpBug):
        if vars(error).setdefault("failed_node", node) is node:
            name_node(error, node, with_function=True)
    elif function is None or "failed_node" not in vars(error):
        error.args = (f"{f'{function.describe()}: ' if function else ''}{node.describe()}: {error}",)
        vars(error).setdefault("failed_node", node)
    return error


def failed_node(error: TfgError) -> NodeOp | None:
    """The innermost node that an error of a run came from."""
    return vars(error).get("failed_node")
