"""Tells which nodes compute the same."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.ir import Attribute, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.colocation import colocated_with
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.node import NAME, NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.algebra import is_commutative

__all__ = ["NodeKeys"]

_IGNORED = frozenset({NAME, "_output_shapes", "_class"})


class NodeKeys:
    """Makes keys that are equal for nodes that compute the same."""

    def __init__(self) -> None:
        self._numbers: dict[Attribute, int] = {}
        self._numbers_by_id: dict[int, tuple[int, Attribute]] = {}
        self.aliases: dict[SSAValue, SSAValue] = {}
        """Values that count as others, which they are known to equal."""

    def of_value(self, value: SSAValue) -> Hashable:
        if type(value) is OpResult and type(value.op) is GetResultOp:
            return value.op.source, value.op.output, value.op.position
        return self.aliases.get(value, value)

    def _number(self, attribute: Attribute) -> int:
        """Hashing an attribute is slow, so each object is hashed once."""
        if id(attribute) not in self._numbers_by_id:
            self._numbers_by_id[id(attribute)] = (
                self._numbers.setdefault(attribute, len(self._numbers)),
                attribute,
            )
        return self._numbers_by_id[id(attribute)][0]

    def of(self, node: NodeOp) -> Hashable:
        return self.computation(node), frozenset(node.control_inputs)

    def computation(self, node: NodeOp) -> Hashable:
        """Ignores what the node waits for."""
        signature = node.signature
        assert signature is not None
        attributes = {**signature.defaults, **node.attributes}
        inputs = tuple(map(self.of_value, node.inputs))
        return (
            node.op_type,
            frozenset(inputs) if is_commutative(node) and _order_is_invisible(node) else inputs,
            frozenset([(key, self._number(a)) for key, a in attributes.items() if key not in _IGNORED]),
            frozenset(colocated_with(node)) - {node.node_name},
            tuple(map(dtype_of, node.results)),
        )


def _order_is_invisible(node: NodeOp) -> bool:
    """Floats are left out: the order picks the payload of a NaN, and the sign of a zero in Maximum."""
    dtypes = [dtype_of(value) for value in node.inputs]
    return len(dtypes) == 2 and all(
        dtype is not None and (dtype.is_integer or dtype == DType.BOOL) for dtype in dtypes
    )
