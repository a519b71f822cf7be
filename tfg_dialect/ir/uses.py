"""Following and moving the edges between nodes."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.traits import OpTrait

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import RESULT_TYPES, NodeOp, NodeResult
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.signatures import Slot
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.xdsl_internals import WIDE, operands_of, set_operand

__all__ = [
    "apparent_dtype",
    "comes_from",
    "consuming_slots",
    "followers",
    "holder_in",
    "incoming",
    "is_unused",
    "predecessors",
    "predecessors_in_block",
    "producer",
    "redirect_uses",
    "users",
]


def producer(value: SSAValue) -> NodeOp | None:
    """The node that gives `value`, through any `get_result`. None for an argument."""
    if type(value) is NodeResult:
        return value.op  # pyright: ignore[reportReturnType]
    owner = value.owner
    owner = owner.source.owner if type(owner) is GetResultOp else owner
    return owner if isinstance(owner, NodeOp) and isinstance(value, OpResult) else None


def comes_from(value: SSAValue, trait: type[OpTrait]) -> bool:
    """Whether the node that gives `value` has the trait."""
    node = producer(value)
    return node is not None and node.has_trait(trait)


def incoming(op: Operation) -> Sequence[SSAValue]:
    """The values and tokens that `op` waits for: its operands, and what its regions capture."""
    return [*operands_of(op), *op.captures] if op.regions and isinstance(op, RegionOp) else operands_of(op)


def predecessors(op: Operation) -> list[Operation]:
    """The ops that `op` has data or control edges from, one for each edge. Captures are edges."""
    values = incoming(op) if op.regions else operands_of(op)
    return [value.op for value in values if type(value) in RESULT_TYPES]  # pyright: ignore[reportAttributeAccessIssue]


def predecessors_in_block(op: Operation) -> list[Operation]:
    """Without those that the region around `op` captures."""
    return [source for source in predecessors(op) if source.parent is op.parent]


def holder_in(block: Block | None, op: Operation) -> Operation:
    """The op of `block` whose regions hold `op`. If there is none, `op` itself."""
    holder: Operation | None = op
    while holder is not None and holder.parent is not block:
        holder = holder.parent_op()
    return holder or op


def users(value: SSAValue) -> list[Operation]:
    """Each op that uses `value`, once."""
    return list(dict.fromkeys(use.operation for use in value.uses))


def followers(op: Operation) -> list[Operation]:
    """The ops that have data or control edges from `op`, once for each result that they use. Captures are edges."""
    return [holder_in(op.parent, user) for result in op.results for user in users(result)]


def consuming_slots(value: SSAValue) -> list[Slot]:
    """The inputs that `value` goes to, of those nodes whose signatures are known."""
    layouts = [
        (use.operation.layout.inputs or (), use.index)
        for use in value.uses
        if isinstance(use.operation, NodeOp)
    ]
    return [slots[index] for slots, index in layouts if index < len(slots)]


def apparent_dtype(value: SSAValue) -> DType | None:
    """Its element type or, for a result of an unknown op, the one that its users take it for."""
    dtype = dtype_of(value)
    return (
        dtype
        if dtype is not None
        else next((slot.dtype for slot in consuming_slots(value) if slot.dtype), None)
    )


def is_unused(op: Operation) -> bool:
    """Whether no data or control edge leaves `op`."""
    return all(result.first_use is None for result in op.results)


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
            if (
                isinstance(user, NodeOp)
                and len(operands_of(user)) <= WIDE
                and operands_of(user).count(new) > 1
            ):
                user.operands = [*user.inputs, *dict.fromkeys(user.control_inputs)]
    return changed
