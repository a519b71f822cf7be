"""Small changes that make a graph plainer. Each is applied to a copy, which is kept if it still fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, Placeholder, V1ControlFlow
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.xdsl_internals import set_type

__all__ = ["Edit", "edits_for"]

Edit = Callable[[Body], object]

_SMALL = 16
"""A constant of this many elements can be read in a test."""


def edits_for(body: Body) -> Iterator[Edit]:
    """They name nodes rather than hold them, and so apply to any copy that still has those."""
    nodes, hazards = body.nodes, analyses_of(body.module).get(Hazards)
    if any(node.device or _annotations(node) for node in nodes):
        yield _drop_annotations
    for node in nodes:
        if node.has_trait(V1ControlFlow):
            continue
        for index, value in enumerate(node.inputs):
            if (
                len(node.outputs) == 1
                and node.results[0].first_use
                and dtype_of(value) == dtype_of(node.results[0])
            ):
                yield partial(_bypass, node.node_name, index)
        if any(hazards.behind(control) < Hazard.FLOW for control in node.control_inputs):
            yield partial(_drop_controls, node.node_name)
    for size in sorted({size for node in nodes for size in _sizes(node) if size and size > 1}, reverse=True):
        for smaller in sorted({1, 2, size // 2} - {size}):
            yield partial(_resize, size, smaller)
    for node in nodes:
        if (weights := _weights(node)) is not None and weights.size > _SMALL and not node.operands:
            yield partial(_make_input, node.node_name)


def _annotations(node: NodeOp) -> list[str]:
    return [name for name in node.explicit_attributes if name.startswith("_") and name in node.attributes]


def _drop_annotations(body: Body) -> None:
    for node in body.nodes:
        node.device = ""
        for name in _annotations(node):
            del node.attributes[name]
        body.mark_modified(node)


def _bypass(name: str, index: int, body: Body) -> None:
    node = body.node(name)
    if index < len(node.inputs):
        body.redirect(node.results[0], node.inputs[index])
        body.erase([node])


def _drop_controls(name: str, body: Body) -> None:
    """Those that put the node in a TF1 loop or branch stay."""
    node, hazards = body.node(name), analyses_of(body.module).get(Hazards)
    node.operands = [*node.inputs, *(c for c in node.control_inputs if hazards.behind(c) == Hazard.FLOW)]
    body.mark_modified(node)


def _weights(node: NodeOp) -> TensorAttr | None:
    tensor = node.attributes.get("value") if node.has_trait(Constant) else None
    return (
        tensor if isinstance(tensor, TensorAttr) and tensor.is_readable and tensor.dtype.is_floating else None
    )


def _sizes(node: NodeOp) -> tuple[int | None, ...]:
    if (weights := _weights(node)) is not None:
        return weights.shape
    return (declared_shape(node) or ()) if node.has_trait(Placeholder) else ()


def _resize(size: int, smaller: int, body: Body) -> None:
    """Equal sizes are mostly equal for a reason, so they shrink together."""
    for node in body.nodes:
        if size in (sizes := _sizes(node)):
            shape = tuple(smaller if other == size else other for other in sizes)
            if (weights := _weights(node)) is not None:
                node.set_attr(
                    "value", TensorAttr.of(np.array(weights.numpy()[*map(slice, shape)]), weights.dtype)
                )
            else:
                node.set_attr("shape", ShapeAttr.of(shape))
            body.mark_modified(node)
    for node in body.nodes if body.changed else ():
        for output in node.outputs:
            if (dtype := dtype_of(output)) is not None:
                set_type(output, tensor_type(dtype))


def _make_input(name: str, body: Body) -> None:
    if (weights := _weights(node := body.node(name))) is not None and weights.size > _SMALL:
        attrs = {"dtype": weights.dtype, "shape": ShapeAttr.of(weights.shape)}
        body.replace(node, body.add("Placeholder", (), attrs, before=node))
