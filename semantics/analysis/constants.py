"""Finds the constant tensor that a value holds, if any."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, Enter, Identity, Switch
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.effects import Effects

__all__ = ["constant_of", "lasting_constant_of", "source_across_flow"]

_MAX_STEPS = 64


def constant_of(value: SSAValue, body: Body) -> TensorAttr | None:
    """The tensor of the Const that gives `value`, unless the editor `body` says that it is fed.

    The Const may have control inputs, which order its users and can make them dead.
    """
    node = producer(value)
    if node is None or not node.has_trait(Constant) or is_control(value) or body.is_fed(node) or node.inputs:
        return None
    tensor = node.attributes.get("value")
    return tensor if isinstance(tensor, TensorAttr) and tensor.dtype == dtype_of(value) else None


def lasting_constant_of(value: SSAValue, body: Body, effects: Effects) -> TensorAttr | None:
    """Like `constant_of` for `value` and `body`, but None if a copy of the tensor would differ.

    That is so if `effects` says that an in-place op may overwrite it.
    """
    tensor = constant_of(value, body)
    return None if tensor is None or effects.may_be_overwritten(value) else tensor


def source_across_flow(value: SSAValue, body: Body) -> SSAValue:
    """What `value` equals whenever it is live, if TF1 control flow only carries it into branches and loops."""
    for _ in range(_MAX_STEPS):
        node = producer(value)
        if node is None or not node.inputs or body.is_fed(node):
            break
        if not any(map(node.has_trait, (Enter, Identity, Switch))):
            break
        value = node.inputs[0]
    return value
