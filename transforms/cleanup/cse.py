from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import CreatesList
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.transforms.rewriting.node_keys import NodeKeys, value_key

__all__ = ["EliminateCommonSubexpressions"]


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
            if node.has_trait(CreatesList) or body.is_fed(node) or not effects.is_pure(node):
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
        return node.op_type, frozenset(map(value_key, inputs))
    tensor = node.attributes.get("value")
    if type(tensor) is TensorAttr and tensor.dtype.is_numeric and tensor.data.leading is not None:
        return tensor.shape, tensor.data.leading[:1].tobytes()
    return node.op_type
