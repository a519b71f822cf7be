"""Refuses a result that its shape rule shows to be huge, before the kernel runs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.semantics.kernels.limits import MAX_ELEMENTS, limit_elements
from tfg_dialect.semantics.shapes import TensorInfo, infer

__all__ = ["require_room"]

_SIZED_BY_VALUES = frozenset(
    """BroadcastTo Conv2DBackpropFilter Conv2DBackpropInput Fill LinSpace MirrorPad OneHot Pad PadV2 Range
    ResizeBilinear ResizeNearestNeighbor ScatterNd SpaceToBatchND SparseToDense StridedSliceGrad Tile
    UnsortedSegmentSum RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal""".split()  # noqa: SIM905
)
"""The results of other ops have at most the product of their inputs' sizes, or are checked by their kernels."""


def require_room(op_type: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
    # An empty input counts with its other axes, which a sum or a product keeps.
    bound = math.prod(
        [float(x.size or math.prod(filter(None, x.shape))) for x in inputs if type(x) is np.ndarray]
    )
    if (bound <= MAX_ELEMENTS and op_type not in _SIZED_BY_VALUES) or op_type == "Identity":
        return
    known = [
        TensorInfo.of_constant(x) if type(x) is np.ndarray else TensorInfo.of_shape(None) for x in inputs
    ]
    try:
        results = infer(op_type, known, attrs)
    except TfgError:
        return  # The kernel says what is wrong.
    for result in results:
        limit_elements(size for size in result.static_shape or () if size is not None)
