"""Makes one convolution of the SpaceToBatchND, convolution and BatchToSpaceND that stand for a dilated one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Constant
from tfg_dialect.ir.types import dtype_of, shape_of, tensor_type
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.transforms.rewriting.orphans import erase_orphans

__all__ = ["fuse_dilations"]

_CONVOLUTIONS = "Conv2D", "Conv3D", "DepthwiseConv2dNative"
_MOVED_INPUTS = {
    "Pack": slice(None),
    "ConcatV2": slice(-1),
    "StridedSlice": slice(1),
    "Reshape": slice(1),
}
_MOST_ELEMENTS = 64
_UNKNOWN = 2**40
"""An int32 that is not known stands as a multiple of this, so that it cancels in a difference."""


def fuse_dilations(body: Body) -> None:
    """Edits a block of the checked form."""
    for node in body.nodes:
        if node.op_type == "BatchToSpaceND":
            _fuse(node, body)


def _made_by(value: SSAValue, *op_types: str) -> NodeOp | None:
    node = producer(value)
    return node if node is not None and node.op_type in op_types else None


def _constant(value: SSAValue) -> Array | None:
    node = producer(value)
    return np.asarray(node.attr("value")) if node is not None and node.has_trait(Constant) else None


def _margins(paddings: SSAValue, crops: SSAValue) -> list[list[int]] | None:
    """The padding that is not cropped again. It is a constant even where both depend on the image's size."""
    unknowns = count(_UNKNOWN, _UNKNOWN)

    @cache
    def elements(value: SSAValue) -> Any:
        if (known := _constant(value)) is not None:
            return known.astype(np.int64)
        if (node := _made_by(value, "AddV2", "Add")) and any(_constant(x) is not None for x in node.inputs):
            terms = [*map(elements, node.inputs)]
            return None if any(term is None for term in terms) else np.asarray(terms[0] + terms[1])
        if node := _made_by(value, *_MOVED_INPUTS):
            moved = [*map(elements, node.inputs[_MOVED_INPUTS[node.op_type]])]
            inputs: list[Any] = [*moved, *map(_constant, node.inputs[len(moved) :])]
            if all(x is not None for x in inputs):
                return evaluate(node.op_type, inputs, {**node.attrs, "T": DType.INT64})[0]
        shape: Any = shape_of(value)
        if shape is None or None in shape or math.prod(shape) > _MOST_ELEMENTS:
            return None
        return np.fromiter(unknowns, np.int64, math.prod(shape)).reshape(shape)

    added, removed = elements(paddings), elements(crops)
    if added is None or removed is None or added.shape != removed.shape:
        return None
    margins = added - removed
    return margins.tolist() if ((margins >= 0) & (margins < _UNKNOWN // 2)).all() else None


def _padding(convolution: NodeOp, rates: Sequence[int], margins: list[list[int]]) -> dict[str, Any] | None:
    if not any(map(any, margins)):
        return {}
    window = shape_of(convolution.inputs[1]) or ()
    totals = [(size - 1) * rate for size, rate in zip(window, rates, strict=False) if size is not None]
    if margins == [[total // 2, total - total // 2] for total in totals]:
        return {"padding": "SAME"}
    if convolution.op_type == "Conv3D":
        return None
    return {"padding": "EXPLICIT", "explicit_paddings": [0, 0, *margins[0], *margins[1], 0, 0]}


def _is_plain(convolution: NodeOp) -> bool:
    steps = {*convolution.attr("strides"), *convolution.attr("dilations")}
    has_channels_last = convolution.attr("data_format").endswith("C")
    return steps == {1} and has_channels_last and convolution.attr("padding") == "VALID"


def _fuse(joining: NodeOp, body: Body) -> None:
    # A convolution over one axis is one over images of height 1.
    squeeze = _made_by(joining.inputs[0], "Squeeze")
    convolution = _made_by((squeeze or joining).inputs[0], *_CONVOLUTIONS)
    if convolution is None or not _is_plain(convolution):
        return
    expansion = _made_by(convolution.inputs[0], "ExpandDims") if squeeze else None
    if squeeze and not (expansion and _adds_and_drops_height(expansion, squeeze)):
        return
    splitting = _made_by((expansion or convolution).inputs[0], "SpaceToBatchND")
    if splitting is None or not all(node.outputs[0].has_one_use() for node in (convolution, squeeze) if node):
        return
    image, result = splitting.inputs[0], joining.outputs[0]
    block, other = _constant(splitting.inputs[1]), _constant(joining.inputs[1])
    if block is None or other is None or block.tolist() != other.tolist():
        return
    margins = _margins(splitting.inputs[2], joining.inputs[2])
    if margins is None or shape_of(result) is None or len(block) != len(shape_of(image) or ()) - 2:
        return
    rates = [1, *block.tolist()] if squeeze else block.tolist()
    if (padding := _padding(convolution, rates, [[0, 0], *margins] if squeeze else margins)) is None:
        return

    def again(node: NodeOp, x: SSAValue, like: SSAValue, **attrs: Any) -> NodeOp:
        shape = [*(shape_of(like) or ())]
        if squeeze and node is not squeeze:
            shape.insert(1, 1)
        return body.add(
            node.op_type,
            [x, *node.inputs[1:]],
            {**node.attrs, **attrs},
            name=f"{joining.node_name}/{node.op_type}",
            before=joining,
            result_types=[tensor_type(dtype_of(like), tuple(shape))],
        )

    x = again(expansion, image, image).outputs[0] if expansion else image
    dilated = again(convolution, x, result, dilations=[1, *rates, 1], **padding)
    orphans = [*map(producer, joining.inputs)]
    body.replace(joining, again(squeeze, dilated.outputs[0], result) if squeeze else dilated)
    erase_orphans(body, analyses_of(body.module).get(Effects), orphans)


def _adds_and_drops_height(expansion: NodeOp, squeeze: NodeOp) -> bool:
    added, rank = _constant(expansion.inputs[1]), len(shape_of(expansion.outputs[0]) or ())
    axes = [] if added is None else [added.item(), *squeeze.attr("squeeze_dims")]
    return rank == 4 and [axis % rank for axis in axes] == [1, 1]
