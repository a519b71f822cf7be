from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.ops import TerminatorOp
from tfg_dialect.ir.order import forward_predecessors, is_plainly_sorted, topological_order
from tfg_dialect.semantics.analysis.calls import CallGraph
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.xdsl_internals import ops_in

__all__ = ["Toposort"]


@dataclass(frozen=True)
class Toposort(TfgPass):
    """Sorts the nodes so that each comes after its data and control inputs.

    A graph that is already sorted is left unchanged. Otherwise, a node that comes too early is moved after
    the nodes that are ready. The back edge of a TF1 loop is ignored, and any other cycle is broken at one of
    its edges.
    """

    name = "tfg-toposort"
    forms = Form.REGIONS
    preserves = (CallGraph, Effects, Hazards)

    def run(self, module: ModuleOp) -> bool:
        return edit_every_block(module, _sort)


def _sort(body: Body) -> None:
    block = body.block
    if is_plainly_sorted(ops := ops_in(block)):
        return
    position = {op: index for index, op in enumerate(ops)}
    # An op's sweep is the first of repeated top-to-bottom scans that would find it ready.
    sweep: dict[Operation, int] = {}
    for op in topological_order(block):
        sources = [source for source in forward_predecessors(op) if source in sweep]
        sweep[op] = max((sweep[source] + (position[source] > position[op]) for source in sources), default=0)
    ordered = sorted(position, key=lambda op: (isinstance(op, TerminatorOp), sweep[op]))
    if ordered != list(position):
        block.add_ops([block.detach_op(op) for op in ordered])
        body.mark_modified(body.op)
