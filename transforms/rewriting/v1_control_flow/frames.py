"""Converts the frames of TF1 loops to While."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import OpTrait

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import post_order, reachable
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.regions import ConditionOp, WhileRegionOp, YieldOp, data_arguments, loop_block
from tfg_dialect.ir.traits import (
    Enter,
    Exit,
    LoopCondition,
    Merge,
    NextIteration,
    ReferenceTwin,
    Switch,
    SwitchN,
    Trigger,
    V1ControlFlow,
)
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import followers, predecessors, producer, users
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.rewriting.v1_control_flow.construct import Construct, copy_into, require_movable
from tfg_dialect.transforms.rewriting.v1_control_flow.flow_contexts import FlowContexts

__all__ = ["Frame"]


class _Variable(NamedTuple):
    enter: NodeOp
    merge: NodeOp
    switches: list[NodeOp]
    exits: list[NodeOp]
    next: NodeOp


def _with_trait(ops: Collection[Operation], trait: type[OpTrait]) -> list[NodeOp]:
    return [op for op in ops if isinstance(op, NodeOp) and op.has_trait(trait)]


class Frame(Construct):
    """Each variable goes Enter, Merge, Switch, and then to Exit or through the body to NextIteration."""

    def __init__(
        self, enters: Sequence[NodeOp], contexts: FlowContexts, body: Body, effects: Effects
    ) -> None:
        self._enters, entering = enters, set[Operation](enters)
        inside = post_order(
            list[Operation](enters),
            lambda op: (
                followers(op) if op in entering or not (op.has_trait(Enter) or op.has_trait(Exit)) else []
            ),
        )[::-1]
        tests = _with_trait(inside, LoopCondition)
        if len(tests) != 1 or len(tests[0].inputs) != 1:
            raise TfgError(f"its frame has {len(tests)} LoopCond nodes")
        self._test = tests[0]
        self._variables = [
            self._variable(enter, contexts) for enter in enters if not enter.attr("is_constant")
        ]
        self._skeleton = {*enters, self._test}
        for variable in self._variables:
            self._skeleton |= {variable.merge, variable.next, *variable.switches, *variable.exits}
        self.members = [op for op in inside if isinstance(op, NodeOp)]
        self._require_closed(inside, body)
        live = {contexts.of_node(variable.enter) for variable in self._variables}
        if len(live) != 1 or not all(contexts.of_node(enter) <= min(live) for enter in enters):
            raise TfgError("its inputs are live under different conditions")
        self._condition = self._sorted_needs([self._test])
        self._body = self._sorted_needs([variable.next for variable in self._variables])
        self._require_same_runs(effects)

    def _require_closed(self, inside: Sequence[Operation], body: Body) -> None:
        """The frame must hold no other control flow, and take its inputs through its Enters."""
        enters = set[Operation](self._enters)
        exits = {node for variable in self._variables for node in variable.exits}
        for node in _with_trait(inside, V1ControlFlow):
            if node.has_trait(ReferenceTwin) or not (node in self._skeleton or node.has_trait(Trigger)):
                raise TfgError(f"{node.describe()} inside it could not be converted")
        require_movable([op for op in inside if op not in enters and op not in exits], body)
        for enter in self._enters:
            if (
                body.is_pinned(enter)
                or enter.is_bundled
                or len(enter.inputs) != 1
                or not dtype_of(enter.inputs[0])
            ):
                raise TfgError("one of its Enters is fetched or fed, or of unknown type")
        frame = set(inside) - exits
        for node in self.members:
            if node not in enters and not all(producer(value) in frame for value in node.operands):
                raise TfgError(f"{node.describe()} inside it has an input from another frame")

    def _sorted_needs(self, roots: Sequence[NodeOp]) -> list[NodeOp]:
        def ordinary_sources(op: Operation) -> list[Operation]:
            return [p for p in predecessors(op) if p is self._test or p not in self._skeleton]

        return [op for op in post_order(list[Operation](roots), ordinary_sources) if isinstance(op, NodeOp)]

    def _require_same_runs(self, effects: Effects) -> None:
        """In a While, each node with side effects must run as often as it does in the frame."""
        test, skeleton = self._test, self._skeleton
        taken = [user for v in self._variables for switch in v.switches for user in users(switch.outputs[1])]
        # A trigger is live even when its inputs are dead.
        triggers = set[Operation](_with_trait(self.members, Trigger))
        repeated = reachable(taken, lambda op: [] if op in skeleton or op in triggers else followers(op))
        if not triggers.isdisjoint(self._condition):
            raise TfgError("its predicate waits for a ControlTrigger")
        if any(variable.next not in repeated for variable in self._variables) or test in repeated:
            raise TfgError("a NextIteration of it does not depend on its predicate")
        placed = {*self._condition, *self._body, *skeleton}
        for node in self.members:
            if node not in placed and effects.has_side_effects(node):
                raise TfgError(f"nothing in it waits for {node.describe()}")
        for node in self._body:
            # Such a node runs once more than the body does.
            if node not in repeated and node is not test and effects.has_side_effects(node):
                raise TfgError(
                    f"{node.describe()} has side effects, and runs even when the predicate is false"
                )

    def _variable(self, enter: NodeOp, contexts: FlowContexts) -> _Variable:
        irregular = TfgError(
            f"the variable that starts at {enter.describe()} is not wired as tf.while_loop does it"
        )
        merges = _with_trait(entered := followers(enter), Merge)
        if (
            len(entered) != 1
            or len(merges) != 1
            or len(merges[0].operands) != 2
            or len(merges[0].outputs) != 2
        ):
            raise irregular
        merge = merges[0]
        nexts = _with_trait(predecessors(merge), NextIteration)
        if (
            len(nexts) != 1
            or len(nexts[0].inputs) != 1
            or followers(nexts[0]) != [merge]
            or merge.outputs[1].first_use
        ):
            raise irregular
        switches = [
            switch
            for switch in _with_trait(users(merge.outputs[0]), Switch)
            if not switch.has_trait(SwitchN)
            and len(switch.inputs) == 2
            and contexts.origin(switch.inputs[1]) is self._test.outputs[0]
        ]
        leaving = [user for switch in switches for user in users(switch.outputs[0])]
        exits = _with_trait(leaving, Exit)
        if len(exits) != len(leaving) or any(node.control_inputs for node in [*switches, *exits]):
            raise irregular
        return _Variable(enter, merge, switches, exits, nexts[0])

    def _block(self, nodes: Sequence[NodeOp], body: Body) -> tuple[Block, dict[SSAValue, SSAValue]]:
        block = loop_block([tensor_type(dtype_of(v.merge.outputs[0])) for v in self._variables])
        values: dict[SSAValue, SSAValue] = {}
        for enter in self._enters:
            values[enter.outputs[0]] = enter.inputs[0]
            if enter.control.first_use is not None:
                values[enter.control] = body.control_of(enter.inputs[0])
        for index, variable in enumerate(self._variables):
            values[variable.merge.outputs[0]] = block.args[index]
            values |= {switch.outputs[1]: block.args[index] for switch in variable.switches}
            for node in (variable.merge, *variable.switches):
                values[node.control] = block.args[len(self._variables) + index]
        return block, copy_into(block, nodes, values)

    def convert(self, body: Body) -> None:
        variables, first = self._variables, self._variables[0].enter
        condition, in_condition = self._block(self._condition, body)
        condition.add_op(ConditionOp([in_condition[self._test.outputs[0]], *data_arguments(condition)]))
        repeated, in_body = self._block(self._body, body)
        repeated.add_op(YieldOp([in_body[variable.next.outputs[0]] for variable in variables]))
        op = WhileRegionOp.of(
            [
                *(v.enter.inputs[0] for v in variables),
                *dict.fromkeys(t for e in self._enters for t in e.control_inputs),
            ],
            [argument.type for argument in data_arguments(condition)],
            [condition, repeated],
            {"parallel_iterations": to_attribute(first.attr("parallel_iterations"))},
        )
        scope = first.node_name.rpartition("/")[0] or first.node_name or "loop"
        loop = self.install(op, f"{scope}/While", body, first)
        for variable, result in zip(variables, loop.outputs, strict=False):
            for node in variable.exits:
                body.replace(node, body.add("Identity", [result], before=node))
        body.erase(node for node in self.members if node.parent is not None)
