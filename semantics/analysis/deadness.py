"""Whether a dead input keeps every part of a node from running.

It does, unless the node is lowered. Then it stops only the parts that use it: a constant that a lowered call
returns is live even in a TF1 branch that is not taken, and a write in the call still happens.
"""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.regions import LoopRegionOp
from tfg_dialect.ir.tokens import asks_for_lowering, awaited_operands
from tfg_dialect.ir.traits import Branching, Merge, SeesDeadInputs, While
from tfg_dialect.semantics.analysis.calls import resolve_callees
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of

__all__ = ["Deadness"]


class Deadness:
    def __init__(self, module: ModuleOp) -> None:
        self._module, self._hazards = module, analyses_of(module).get(Hazards)
        self._stopped: dict[tuple[FuncOp, frozenset[int]], bool] = {}

    def stops_whole(self, node: NodeOp, is_dead: Callable[[SSAValue], bool]) -> bool:
        """For a node with a dead operand: whether it is sure to give nothing and to do nothing."""
        if not self._hazards.runtime.is_lowered_in_graph(node) or any(map(is_dead, _gates(node))):
            return True
        calls = resolve_callees(node, self._module)
        inputs = node.inputs[1:] if node.has_trait(Branching) else node.inputs
        if node.has_trait(While):
            calls = calls[:1]  # The body does not start if the condition is dead.
        dead = frozenset(index for index, value in enumerate(inputs) if is_dead(value))
        return all(call is not None and self._stops_function(call.function, dead) for call in calls)

    def _stops_function(self, function: FuncOp, arguments: frozenset[int]) -> bool:
        if (function, arguments) not in self._stopped:
            dead = _dead_values(function, arguments)
            effects = (node.control for node in function.nodes if self._hazards.of(node) >= Hazard.WRITE)
            self._stopped[function, arguments] = dead.issuperset([*function.return_op.values, *effects])
        return self._stopped[function, arguments]


def _dead_values(function: FuncOp, arguments: frozenset[int]) -> set[SSAValue]:
    """Those that are sure to be dead when the arguments at these positions are."""
    pairs = zip(function.argument_values, function.argument_controls, strict=True)
    dead = set[SSAValue](value for index, pair in enumerate(pairs) if index in arguments for value in pair)
    for op in topological_order(function.block):
        if _is_stopped(op, dead):
            dead.update(op.results)
    return dead


def _is_stopped(op: Operation, dead: set[SSAValue]) -> bool:
    if not isinstance(op, NodeOp):
        return not dead.isdisjoint(op.operands)
    if op.has_trait(Merge):
        return dead.issuperset(op.inputs)
    if op.has_trait(SeesDeadInputs):
        return False
    return not dead.isdisjoint(_gates(op) if asks_for_lowering(op) else op.operands)


def _gates(lowered: NodeOp) -> list[SSAValue]:
    """The operands that all its parts wait for. The condition of a loop waits for the first variable."""
    if lowered.has_trait(While) or isinstance(lowered, LoopRegionOp):
        return [*awaited_operands(lowered), *lowered.inputs[:1]]
    return [*awaited_operands(lowered)]
