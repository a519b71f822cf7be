"""Keeps a convolution with groups out of TensorFlow's fused CPU kernel, which refuses it.

Before a graph runs, Grappler fuses each Conv2D with a BiasAdd or a batch norm after it, groups or not.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import Input
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import AddsBias, Identity
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.runtime import Runtime
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape

__all__ = ["channels_and_depth", "has_groups", "keep_groups_unfused"]

_BATCH_NORMS = "FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"


def channels_and_depth(
    convolution: NodeOp, shape_of: Callable[[SSAValue], SymbolicShape]
) -> tuple[int | None, int | None]:
    """How many channels the image of a Conv2D has, and how many of them its filter sees, as far as known."""
    image, filters = (shape_of(value) or () for value in convolution.inputs)
    channels = image[convolution.attr("data_format").index("C")] if len(image) == 4 else None
    depth = filters[2] if len(filters) == 4 else None
    return (channels if isinstance(channels, int) else None), (depth if isinstance(depth, int) else None)


def has_groups(node: NodeOp, shape_of: Callable[[SSAValue], SymbolicShape]) -> bool | None:
    """Whether it is a Conv2D whose filter sees only a part of the channels. None if the shapes do not tell.

    A filter for one channel counts as such unless the image is known to have no more.
    """
    if node.op_type != "Conv2D" or is_malformed(node):
        return False
    channels, depth = channels_and_depth(node, shape_of)
    if channels is None or depth is None:
        return True if depth == 1 else None
    return channels != depth


def keep_groups_unfused(body: Body) -> None:
    """Spells the bias or the batch norm after each Conv2D that has groups with plain arithmetic."""
    analyses = analyses_of(body.module)
    for node in body.nodes:
        if not (node.has_trait(AddsBias) or node.op_type in _BATCH_NORMS) or is_malformed(node):
            continue
        source = _computed_by(node.inputs[0])
        if source is None or node.attr("data_format") != "NHWC" or analyses.get(Runtime).is_compiled(node):
            continue
        if not has_groups(source, analyses.get(ShapeAnalysis).shape):
            continue
        if node.has_trait(AddsBias):
            body.replace(node, _add(body, node, "AddV2", *node.inputs))
        elif _is_plain_inference(node, body):
            body.replace(node, _spelled_out(node, body))


def _computed_by(value: SSAValue) -> NodeOp | None:
    """Grappler looks through a Squeeze, and removes an Identity."""
    node = producer(value)
    while (
        node is not None and (node.has_trait(Identity) or node.op_type == "Squeeze") and len(node.inputs) == 1
    ):
        node = producer(node.inputs[0])
    return node


def _is_plain_inference(norm: NodeOp, body: Body) -> bool:
    """Grappler fuses no other batch norm."""
    gives_statistics = any(value.first_use or body.is_fetched(value) for value in norm.outputs[1:])
    is_fed = any(map(body.is_fed, norm.outputs[1:]))
    return norm.attr("T") == DType.FLOAT32 and not (norm.attr("is_training") or gives_statistics or is_fed)


def _add(body: Body, old: NodeOp, op_type: str, *inputs: Input) -> NodeOp:
    return body.add(op_type, inputs, name=f"{old.node_name}/{op_type}", device=old.device, before=old)


def _spelled_out(norm: NodeOp, body: Body) -> NodeOp:
    x, gamma, beta, mean, variance = norm.inputs
    place: dict[str, Any] = {"name": f"{norm.node_name}/epsilon", "device": norm.device, "before": norm}
    controls = analyses_of(body.module).get(Hazards).frame_tokens(variance, body)
    epsilon = body.constant(np.float32(norm.attr("epsilon")), controls=controls, **place)
    add = partial(_add, body, norm)
    scale = add("Mul", gamma, add("Rsqrt", add("AddV2", variance, epsilon)))
    return add("AddV2", add("Mul", x, scale), add("Sub", beta, add("Mul", mean, scale)))
