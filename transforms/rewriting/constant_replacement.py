"""Puts a Const in the place of a value that is known to be constant."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import make_node
from tfg_dialect.ir.marks import join_cluster
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.hazards import Hazards

__all__ = ["replace_by_constant"]


def replace_by_constant(value: SSAValue, tensor: TensorAttr, body: Body, hazards: Hazards) -> None:
    """Gives the users of `value`, in `body`, a Const that holds `tensor`.

    The Const waits for `value` if `hazards` says that side effects or deadness depend on that.
    """
    node = producer(value)
    controls = hazards.tokens_for([value], body)
    constant = make_node(body.op, "Const", (), {"dtype": tensor.dtype, "value": tensor}, controls)
    constant.node_name = body.fresh_name(f"{node.node_name}/constant" if node else "Const")
    if node is not None:
        join_cluster(constant, node)
    body.insert(constant, node.next_op if node else body.op.block.first_op)
    body.redirect(value, constant.results[0])
