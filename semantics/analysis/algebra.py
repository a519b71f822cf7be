"""The algebraic laws that hold of a node, given its op and its types."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Commutative, CommutativeOnNumbers
from tfg_dialect.ir.types import dtype_of

__all__ = ["is_commutative"]


def is_commutative(node: NodeOp) -> bool:
    """Whether its two inputs may be swapped. A custom op says so in its signature, or by a trait."""
    if len(node.inputs) != 2:
        return False
    if node.has_trait(CommutativeOnNumbers):
        return dtype_of(node.results[0]) != DType.STRING
    return node.has_trait(Commutative) or (node.signature is not None and node.signature.is_commutative)
