"""Results that must be constants, but that neither constant folding nor a shape rule can compute."""

from __future__ import annotations

from typing import Any

from tfg_dialect.ir.node import NodeOp, node_class
from tfg_dialect.semantics.ops.shape_support.tensor_info import SCALAR
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Step, Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import filled

__all__: list[str] = []


@traces("FusedBatchNormV3")
def _batch_norm(t: Tracer, node: NodeOp, *inputs: Tensor) -> list[Tensor]:
    """The last output has no defined shape, and only a GPU's gradient reads it."""
    *outputs, scratch = t.g.apply(node, inputs, t.g.scope)
    scratch.info = SCALAR
    return [*outputs, filled((), 0, node.attr("U"))]


@traces("Equal", "NotEqual", on=Tensor)
def _comparison(t: Tracer, node: NodeOp, x: Tensor, y: Tensor) -> Any:
    """Python's `==` gives one scalar for shapes that do not broadcast. Unknown sizes are taken to broadcast."""
    if node.attr("incompatible_shape_error") or x.shape is None or y.shape is None:
        return NotImplemented
    sizes = [{m, n} - {1} for m, n in zip(x.shape[::-1], y.shape[::-1], strict=False)]
    if any(len(pair - {None}) > 1 for pair in sizes) or not any(None in pair for pair in sizes):
        return NotImplemented
    return getattr(t.g, node.op_type)(x, y)


@traces("Minimum", on=Tensor)
def _clipped_to_one_number(t: Tracer, _: NodeOp, *inputs: Tensor) -> Any:
    """A bincount gets its size as `min(most, max(least, n))`, where Keras gives the same for both bounds."""
    for most, other in (inputs, inputs[::-1]):
        source = other.needs[0] if other.needs and most.shape == other.shape == () else None
        if not isinstance(source, Step) or not isinstance(source.model, node_class("Maximum")):
            continue
        limit, bounds = most.info.integer, [operand.info.integer for operand in source.inputs]
        if limit is not None and any(least is not None and least >= limit for least in bounds):
            return most
    return NotImplemented
