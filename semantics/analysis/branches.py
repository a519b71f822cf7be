"""Which functions an If, a Case or a While runs, and which way a predicate leads."""

from __future__ import annotations

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Case, If, Switch, SwitchN
from tfg_dialect.semantics.errors import KernelError

__all__ = ["branches_of", "is_true", "selector_position", "taken_branch", "taken_output"]


def branches_of(node: NodeOp) -> list[Attribute | None]:
    """The attributes that name the branches of an If or a Case, or the condition and body of a While."""
    if node.has_trait(Case):
        listed = node.attributes.get("branches")
        return [*listed.data] if isinstance(listed, ArrayAttr) and listed.data else [None]
    keys = ("then_branch", "else_branch") if node.has_trait(If) else ("cond", "body")
    return [node.attributes.get(key) for key in keys]


def is_true(predicate: Array) -> bool:
    """A scalar is true unless it is zero or an empty string; any other tensor unless it is empty."""
    if predicate.ndim:
        return predicate.size > 0
    if predicate.dtype.name not in [
        "bool",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "float32",
        "float64",
        "object",
    ]:
        raise KernelError(f"a {predicate.dtype} scalar cannot be a predicate")
    return bool(predicate.item())


def _index(selector: Array, count: int) -> int:
    if selector.ndim or selector.dtype.kind != "i":
        raise KernelError("the branch index must be an integer scalar")
    return int(selector) if 0 <= selector < count else count - 1


def selector_position(node: NodeOp) -> int:
    """Which input is the predicate or the branch index. A Switch takes its data first."""
    return 1 if node.has_trait(Switch) else 0


def taken_branch(node: NodeOp, selector: Array) -> Attribute | None:
    """The one of `branches_of` that an If or a Case runs."""
    branches = branches_of(node)
    if node.has_trait(Case):
        return branches[_index(selector, len(branches))]
    return branches[0 if is_true(selector) else 1]


def taken_output(switch: NodeOp, selector: Array) -> int:
    """The output of a Switch that is not dead."""
    if switch.has_trait(SwitchN):
        return _index(selector, len(switch.outputs))
    if selector.ndim or selector.dtype.kind != "b":
        raise KernelError("the predicate must be a boolean scalar")
    return int(selector)
