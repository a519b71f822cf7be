"""Integer arithmetic on the partly known values that come from shapes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.shape_support.dims import Dim, Element, SymbolicShape, broadcast
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["SIZE_TYPES", "held_by", "on_elements"]

# Symbols pass through these types only: a size is taken to fit in 32 bits.
SIZE_TYPES = DType.INT32, DType.INT64


def held_by(dtype: DType, element: Element) -> Element:
    """The element, unless it would overflow."""
    if isinstance(element, int):
        limits = np.iinfo(dtype.numpy)
        return element if limits.min <= element <= limits.max else None
    return element if element is not None and 0 < element.factor < 2**31 else None


def on_elements(
    on_numbers: Callable[[int, int], Element], on_symbols: Callable[[Dim, Dim], Element] = lambda a, b: None
) -> Callable[..., TensorInfo | SymbolicShape]:
    def rule(x: TensorInfo, y: TensorInfo, *, T: DType = DType.INVALID) -> TensorInfo | SymbolicShape:
        def combine(a: Element, b: Element) -> Element:
            if isinstance(a, int) and isinstance(b, int):
                return held_by(T, on_numbers(a, b))
            if a is None or b is None or any(isinstance(n, int) and not 0 <= n < 2**30 for n in (a, b)):
                return None
            return held_by(T, on_symbols(a, b))

        left, right = (x.array(), y.array()) if x.elements and y.elements else (None, None)
        if T not in SIZE_TYPES or left is None or right is None:
            return broadcast(x.shape, y.shape)
        return TensorInfo.of_elements(np.frompyfunc(combine, 2, 1)(left, right))

    return rule
