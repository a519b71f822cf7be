from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.ops import ReturnOp
from tfg_dialect.ir.order import forward_predecessors, is_plainly_sorted, topological_order
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.xdsl_internals import ops_in

__all__ = ["Toposort"]


@dataclass(frozen=True)
class Toposort(BodyPass):
    """Puts each node after the nodes that it has data or control edges from.

    A sorted graph stays as it is, and a node that must wait moves after those that need not.
    The back edge of a TF1 loop is ignored, and any other cycle is broken at one of its edges.
    """

    name = "tfg-toposort"

    def run_on(self, body: Body, effects: Effects) -> None:
        block = body.op.block
        if is_plainly_sorted(ops := ops_in(block)):
            return
        position = {op: index for index, op in enumerate(ops)}
        # An op's sweep is the first of repeated top-to-bottom scans that would find it ready.
        sweep: dict[Operation, int] = {}
        for op in topological_order(block):
            sources = [source for source in forward_predecessors(op) if source in sweep]
            sweep[op] = max(
                (sweep[source] + (position[source] > position[op]) for source in sources), default=0
            )
        ordered = sorted(position, key=lambda op: (isinstance(op, ReturnOp), sweep[op]))
        if ordered != list(position):
            block.add_ops([block.detach_op(op) for op in ordered])
            body.changed = True
