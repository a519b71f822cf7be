"""Gives a rank to the sums that undo a broadcast in a gradient, whose axes depend on the sizes."""

from __future__ import annotations

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.uses import producer, users

__all__ = ["keep_summed_axes"]


def keep_summed_axes(body: Body) -> None:
    """A sum that is only reshaped can as well keep its axes."""
    for node in body.nodes:
        if _undoes_broadcast(node) and not body.is_pinned(node) and _is_only_reshaped(node):
            attrs = {"T": node.attr("T"), "Tidx": node.attr("Tidx"), "keep_dims": True}
            body.replace(node, body.add("Sum", node.inputs, attrs, before=node))


def _undoes_broadcast(node: NodeOp) -> bool:
    if node.op_type != "Sum" or node.attr("keep_dims"):
        return False
    axes = producer(node.inputs[1])
    return axes is not None and axes.op_type == "BroadcastGradientArgs"


def _is_only_reshaped(node: NodeOp) -> bool:
    total = node.outputs[0]
    return all(
        isinstance(user, NodeOp) and user.op_type == "Reshape" and user.inputs[1] is not total
        for user in users(total)
    )
