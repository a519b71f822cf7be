"""Finds the foreign ops of a module: those of other dialects than TFG."""

from __future__ import annotations

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.module import body_of
from tfg_dialect.xdsl_internals import operands_of, ops_in

__all__ = ["foreign_name", "foreign_ops", "outer_values", "refuse_foreign_ops"]


def foreign_ops(holder: Operation) -> list[Operation]:
    """Those in a module, body or node, at any depth, but without those that another one holds."""
    found: list[Operation] = []
    for region in holder.regions:
        for block in region.blocks:
            for op in ops_in(block):
                if not isinstance(op, TfgOp):
                    found.append(op)
                elif op.regions:
                    found += foreign_ops(op)
    return found


def foreign_name(op: Operation) -> str:
    """The name that the text gives the op, even if its dialect is not registered."""
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def refuse_foreign_ops(holder: Operation, action: str = "exported") -> None:
    """Raises a `TfgError` that names the first one in a module or a function, and its place."""
    if ops := foreign_ops(holder):
        body, others = body_of(ops[0]), len(ops) - 1
        place = "the module" if body is None else body.describe()
        more = f" ({others} more {'op is' if others == 1 else 'ops are'} in the way)" if others else ""
        raise TfgError(
            f"{place} holds {foreign_name(ops[0])}, which is not a TensorFlow op and cannot be {action}{more}"
        )


def outer_values(op: Operation) -> list[SSAValue]:
    """The operands of `op`, then what its regions capture. Each value comes once."""
    inner = [*op.walk()][1:]
    defined: set[SSAValue] = {value for held in inner for value in held.results}
    defined.update(value for block in op.walk_blocks() for value in block.args)
    captures = (value for held in inner for value in operands_of(held) if value not in defined)
    return [*dict.fromkeys([*operands_of(op), *captures])]
