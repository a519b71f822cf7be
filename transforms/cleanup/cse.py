from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.ir import Attribute, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.body import Body
from tfg_dialect.ir.colocation import colocated_with
from tfg_dialect.ir.node import NAME, NodeOp
from tfg_dialect.ir.ops import GetResultOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.effects import Effects
from tfg_dialect.transforms.base import BodyPass

__all__ = ["EliminateCommonSubexpressions", "NodeKeys"]

_IGNORED = frozenset({NAME, "_output_shapes", "_class"})
_NEW_LISTS = frozenset({"TensorListReserve", "EmptyTensorList"})
"""A shared list is copied at its first write, and converters expect each loop to have its own."""


@dataclass(frozen=True)
class EliminateCommonSubexpressions(BodyPass):
    """Merges nodes that compute the same.

    They must be pure and have the same op, inputs, control inputs, device, colocation and
    attributes. An absent attribute equals its default, constants are compared bit by bit, and the
    two inputs of a commutative op on integers or booleans may be swapped.

    A fed node is never merged. Nor is one that makes an empty tensor list.
    A fetched node keeps its name, so two fetched nodes both stay.
    """

    name = "tfg-cse"

    def run_on(self, body: Body, effects: Effects) -> None:
        keys = NodeKeys()
        originals: dict[Hashable, NodeOp] = {}

        def original_of(node: NodeOp) -> NodeOp:
            if node.op_type in _NEW_LISTS or body.is_fed(node) or not effects.is_pure(node):
                return node
            return originals.setdefault(keys.of(node), node)

        # The full key is costly, so a node gets one only once another looks like it.
        unexamined: dict[Hashable, NodeOp | None] = {}
        for node in topological_order(body.op.block):
            if not isinstance(node, NodeOp):
                continue
            first = unexamined.setdefault(look := _look(node), node)
            if first is node:
                continue
            if first is not None:
                original_of(first)
                unexamined[look] = None
            original = original_of(node)
            if original is not node and not (body.is_pinned(node) and body.is_pinned(original)):
                body.merge(node, original)


def _look(node: NodeOp) -> Hashable:
    """Equal for nodes that compute the same, and for few others."""
    if inputs := node.inputs:
        return node.op_type, frozenset(map(_identity, inputs))
    tensor = node.attributes.get("value")
    if type(tensor) is TensorAttr and tensor.dtype.is_numeric and tensor.data.leading is not None:
        return tensor.shape, tensor.data.leading[:1].tobytes()
    return node.op_type


class NodeKeys:
    """Makes keys that are equal for nodes that compute the same."""

    def __init__(self) -> None:
        self._numbers: dict[Attribute, int] = {}
        self._numbers_by_id: dict[int, tuple[int, Attribute]] = {}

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
        inputs = tuple(map(_identity, node.inputs))
        return (
            node.op_type,
            frozenset(inputs) if signature.is_commutative and _order_is_invisible(node) else inputs,
            frozenset([(key, self._number(a)) for key, a in attributes.items() if key not in _IGNORED]),
            frozenset(colocated_with(node)) - {node.node_name},
            tuple(map(dtype_of, node.results)),
        )


def _identity(value: SSAValue) -> Hashable:
    if type(value) is OpResult and type(value.op) is GetResultOp:
        return value.op.source, value.op.output, value.op.position
    return value


def _order_is_invisible(node: NodeOp) -> bool:
    """Floats are left out: the order picks the payload of a NaN, and the sign of a zero in Maximum."""
    dtypes = [dtype_of(value) for value in node.inputs]
    return len(dtypes) == 2 and all(
        dtype is not None and (dtype.is_integer or dtype == DType.BOOL) for dtype in dtypes
    )
