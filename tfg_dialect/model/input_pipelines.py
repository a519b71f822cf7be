"""The tensors that a graph takes from an iterator or a queue, where training gave it its input."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import OpResult, SSAValue

from tfg_dialect.ir.attribute_kinds import attr_of_kind
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import ReadsInputPipeline
from tfg_dialect.ir.types import Shape
from tfg_dialect.ir.uses import producer

__all__ = ["pipeline_shape", "pipeline_values"]


def pipeline_values(nodes: Iterable[NodeOp]) -> list[OpResult]:
    """Only those that something uses."""
    readers = (node for node in nodes if node.has_trait(ReadsInputPipeline))
    return [value for node in readers for value in node.outputs if value.first_use is not None]


def pipeline_shape(value: SSAValue) -> Shape:
    """The shape that the iterator or the queue states. None for any other value."""
    node = producer(value)
    if node is None or not node.has_trait(ReadsInputPipeline) or not isinstance(value, OpResult):
        return None
    for key in ("output_shapes", "_output_shapes"):
        if (shape := _listed_shape(node, key, value.index)) is not None:
            return shape
    queue = producer(node.inputs[0]) if node.inputs else None
    item = _listed_shape(queue, "shapes", value.index) if queue else None
    takes_count = len(node.inputs) > 1
    return (None, *item) if takes_count and item is not None else item


def _listed_shape(node: NodeOp, key: str, index: int) -> Shape:
    shapes = attr_of_kind(node, key, "list(shape)") or ()
    return shapes[index] if index < len(shapes) else None
