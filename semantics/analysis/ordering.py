"""What is sure to have run when a value is ready, and which nodes of a function run at all."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Operation, SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tokens import awaited_operands, may_be_expanded
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import predecessors, producer

__all__ = ["finished_before", "nodes_run_by_a_call"]


def finished_before(values: Iterable[SSAValue]) -> set[NodeOp]:
    """The nodes whose tokens are sure to be ready once all `values` are."""
    found: set[NodeOp] = set()
    for value in reachable(values, lambda v: awaited_operands(node) if (node := producer(v)) else ()):
        node = producer(value)
        if node is not None and (is_control(value) or not may_be_expanded(node)):
            found.add(node)
    return found


def nodes_run_by_a_call(function: FuncOp) -> set[Operation]:
    """What the results, the control results and the stateful nodes need. TensorFlow prunes the rest.

    It goes by signatures here, so a ReadFile or an in-place op that nothing needs does not run.
    """
    stateful = (node for node in function.nodes if node.signature is None or node.signature.is_stateful)
    return reachable([function.return_op, *stateful], predecessors)
