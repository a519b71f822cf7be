"""Refuses a huge result before a kernel asks for its memory, which the system may grant and not have."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.semantics.errors import LimitExceeded
from tfg_dialect.semantics.shapes import TensorInfo, infer

__all__ = ["require_room"]

_MAX_ELEMENTS = 2**30
_SIZED_BY_VALUES = frozenset(
    """BroadcastTo Conv2DBackpropFilter Conv2DBackpropInput Fill LinSpace MirrorPad OneHot Pad PadV2 Range
    ResizeBilinear ResizeNearestNeighbor ScatterNd SpaceToBatchND SparseToDense StridedSliceGrad Tile
    UnsortedSegmentSum RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal""".split()  # noqa: SIM905
)
"""The results of other ops have at most the product of their inputs' sizes, or depend on the data."""


def require_room(op_type: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
    bound = math.prod([float(value.size or 1) for value in inputs if type(value) is np.ndarray])
    if (bound <= _MAX_ELEMENTS and op_type not in _SIZED_BY_VALUES) or op_type == "Identity":
        return
    known = [
        TensorInfo.of_constant(x) if type(x) is np.ndarray else TensorInfo.of_shape(None) for x in inputs
    ]
    try:
        results = infer(op_type, known, attrs)
    except TfgError:
        return  # The kernel says what is wrong.
    for result in results:
        count = math.prod(1 if size is None else size for size in result.static_shape or ())
        if count > _MAX_ELEMENTS:
            raise LimitExceeded(f"a result would have {count} elements, over the limit of {_MAX_ELEMENTS}")
