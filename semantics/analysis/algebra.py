"""Algebraic properties of a node, such as commutativity, given its op and its types."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Commutative, CommutativeOnNumbers, Constant, Elementwise
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.constants import constant_of

__all__ = ["is_commutative", "never_fails"]


def is_commutative(node: NodeOp) -> bool:
    """Whether its two inputs may be swapped. A custom op says so in its signature, or by a trait."""
    if len(node.inputs) != 2:
        return False
    if node.has_trait(CommutativeOnNumbers):
        return dtype_of(node.results[0]) != DType.STRING
    return node.has_trait(Commutative) or (node.signature is not None and node.signature.is_commutative)


def never_fails(node: NodeOp, body: Body) -> bool:
    """An elementwise op fails only on shapes that do not broadcast, or on integers, as a division by zero does."""
    if not node.has_trait(Elementwise):
        return node.has_trait(Constant)
    if len(node.inputs) == 1:
        return True
    shaped = {value for value in node.inputs if getattr(constant_of(value, body), "shape", None) != ()}
    return len(shaped) <= 1 and all(dtype and not dtype.is_integer for dtype in map(dtype_of, node.inputs))
