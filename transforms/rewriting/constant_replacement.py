"""Puts a Const in the place of a value that is known to be constant."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards

__all__ = ["replace_by_constant"]


def replace_by_constant(value: SSAValue, tensor: TensorAttr, body: Body, hazards: Hazards) -> None:
    """Gives the users of `value` a Const. It waits for `value` if side effects or deadness depend on that."""
    node = producer(value)
    controls = [body.control_of(value)] if hazards.behind(value) > Hazard.NONE else []
    name, before = (f"{node.node_name}/constant", node.next_op) if node else ("Const", body.op.block.first_op)
    body.redirect(value, body.constant(tensor, name=name, controls=controls, before=before).results[0])
