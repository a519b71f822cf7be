"""Refuses a result that its shape rule shows to be huge, before the kernel runs."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.kernel_support.limits import MAX_ELEMENTS, limit_elements
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["require_room"]


def require_room(op_type: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
    """Unless an op is sized by values, its results have at most the product of its inputs' sizes."""
    # An empty input counts with its other axes, which a sum or a product keeps.
    bound = math.prod(
        [float(x.size or math.prod(filter(None, x.shape))) for x in inputs if type(x) is np.ndarray]
    )
    if (record := record_of(op_type)) is None or (bound <= MAX_ELEMENTS and not record.sized_by_values):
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
