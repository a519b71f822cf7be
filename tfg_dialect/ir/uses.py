"""Following and moving the edges between nodes."""

from __future__ import annotations

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, SSAValues
from xdsl.traits import OpTrait

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GetResultOp
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.types import is_control

__all__ = [
    "comes_from",
    "followers",
    "is_unused",
    "predecessors",
    "producer",
    "redirect_uses",
    "set_operand",
    "users",
]

_WIDE = 64


def producer(value: SSAValue) -> NodeOp | None:
    """The node that gives `value`, through any `get_result`. None for an argument."""
    if type(value) is OpResult and type(value.op) is GetResultOp:
        value = value.op.source
    return value.op if type(value) is OpResult and isinstance(value.op, NodeOp) else None


def comes_from(value: SSAValue, trait: type[OpTrait]) -> bool:
    """Whether the node that gives `value` has the trait."""
    node = producer(value)
    return node is not None and node.has_trait(trait)


def predecessors(op: Operation) -> list[Operation]:
    """The ops that `op` has data or control edges from, one for each edge. Captures are edges."""
    operands = [*op._operands, *op.captures] if op.regions and isinstance(op, RegionOp) else op._operands
    return [operand.op for operand in operands if type(operand) is OpResult]


def users(value: SSAValue) -> list[Operation]:
    """Each op that uses `value`, once."""
    return list(dict.fromkeys(use.operation for use in value.uses))


def followers(op: Operation) -> list[Operation]:
    """The ops that have data or control edges from `op`, once for each result that they use."""
    return [user for result in op.results for user in users(result)]


def is_unused(op: Operation) -> bool:
    """Whether no data or control edge leaves `op`."""
    return all(result.first_use is None for result in op.results)


class _WideOperands(list[SSAValue]):
    """Stands in for xDSL's tuple of operands, which is copied whole to change one."""

    @property
    def types(self) -> tuple[Attribute, ...]:
        return tuple(value.type for value in self)

    def __eq__(self, other: object) -> bool:
        return other == (*self,)

    def __hash__(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return hash((*self,))


def set_operand(user: Operation, index: int, value: SSAValue) -> None:
    """`user.operands[index] = value`, in constant time."""
    if len(user._operands) <= _WIDE:
        operands = [*user._operands]
        operands[index].remove_use(user._operand_uses[index])
        operands[index] = value
        user._operands = SSAValues(operands)
    else:
        wide = user._operands if isinstance(user._operands, list) else _WideOperands(user._operands)
        wide[index].remove_use(user._operand_uses[index])
        wide[index] = value
        user._operands = wide  # pyright: ignore[reportAttributeAccessIssue]
    value.add_use(user._operand_uses[index])


def redirect_uses(old: SSAValue, new: SSAValue) -> list[Operation]:
    """Makes the users of `old` use `new`, and returns them."""
    if old is new or old.first_use is None:
        return []
    changed = users(old)
    for use in list(old.uses):
        set_operand(use.operation, use.index, new)
    if is_control(new):
        for user in changed:
            # A repeated control edge is harmless, so a wide node is not searched for one.
            if isinstance(user, NodeOp) and len(user._operands) <= _WIDE and user._operands.count(new) > 1:
                user.operands = [*user.inputs, *dict.fromkeys(user.control_inputs)]
    return changed
