"""What the inliner must know of a function. It is worked out once, for all calls."""

from __future__ import annotations

from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.tokens import awaited_operands, may_be_expanded
from tfg_dialect.ir.traits import FunctionBoundary, Merge, Trigger, V1ControlFlow
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.ordering import finished_before, nodes_run_by_a_call

__all__ = ["InliningPlan"]


class InliningPlan:
    """Sets of arguments and `last_effects` are bit masks: first a bit for each argument, then the effects."""

    def __init__(self, function: FuncOp, hazards: Hazards) -> None:
        end = function.return_op
        self.function = function
        self.arguments = function.arguments
        self.results = end.values
        self.nodes = [op for op in topological_order(function.block) if isinstance(op, NodeOp)]
        self.picks = [op for op in function.block.ops if isinstance(op, GetResultOp)]
        for node in self.nodes:
            if node.has_trait(FunctionBoundary) or is_malformed(node):
                raise TfgError(f"{node.describe()} cannot be moved out of {function.describe()}")
        self.flow_ops = [node for node in self.nodes if node.has_trait(V1ControlFlow)]
        self.has_trigger = any(node.has_trait(Trigger) for node in self.flow_ops)
        running = nodes_run_by_a_call(function)
        self.effects = {
            node: hazard for node in self.nodes if node in running and (hazard := hazards.of(node))
        }

        def may_be_dead(token: SSAValue) -> bool:
            return bool(self.flow_ops) and hazards.behind(token) == Hazard.FLOW

        self.conditional_controls = [token for token in end.controls if may_be_dead(token)]
        """Control results in a TF1 branch. The call is live even if they are dead."""
        conditional = [node for node in self.effects if may_be_dead(node.control)]
        if conditional and not reachable([end], predecessors).issuperset(conditional):
            raise TfgError(
                f"nothing waits for a side effect in a TF1 branch or loop of {function.describe()}"
            )
        self.results_carry_effects = bool(conditional)

        required = [*end.controls, *(node.control for node in self.effects)]
        tokens = [token for token in dict.fromkeys(required) if not may_be_dead(token)]
        owners = filter(None, map(producer, tokens))
        implied = finished_before(value for node in owners for value in awaited_operands(node))
        self.last_effects = [t for t in tokens if isinstance(t, OpResult) and t.op not in implied]
        """The tokens that are ready when all side effects and control results are."""
        first = len(self.arguments)
        self.effect_bits = ((1 << len(self.last_effects)) - 1) << first
        self._bits = {token.op: 1 << index for index, token in enumerate(self.last_effects, first)}
        self._masks: dict[Operation, int] = {}
        for node in self.nodes:
            mask = 0
            for operand in () if node.has_trait(Merge) else awaited_operands(node):
                mask |= self.awaited_by(operand)
            self._masks[node] = mask
        self.entries = {node for node in self.nodes if not any(map(producer, awaited_operands(node)))}
        """The nodes that may start before any other node has finished."""
        self.entries -= {node for node in self.entries if node.has_trait(Merge) and predecessors(node)}

    def awaited_by(self, value: SSAValue) -> int:
        """The arguments and last effects that are certain to be ready before `value`."""
        if isinstance(value, BlockArgument):
            return 1 << value.index // 2
        owner = value.owner
        if isinstance(owner, GetResultOp):
            return self.awaited_by(owner.source)
        if not isinstance(owner, NodeOp):
            return 0
        is_finished = owner in self._bits and (is_control(value) or not may_be_expanded(owner))
        return self._masks.get(owner, 0) | (self._bits[owner] if is_finished else 0)
