"""Integer arithmetic on the partly known values that come from shapes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.shape_support.dims import (
    Dim,
    Element,
    Symbol,
    SymbolicShape,
    Wrapping,
    broadcast,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["SIZE_TYPES", "held_by", "on_elements", "wrapping"]

# Symbols pass through these types only.
SIZE_TYPES = DType.INT32, DType.INT64


def held_by(dtype: DType, element: Element) -> Element:
    """The element, unless it would overflow."""
    if isinstance(element, int):
        limits = np.iinfo(dtype.numpy)
        return element if limits.min <= element <= limits.max else None
    return element if element is not None and 0 < element.factor < 2**31 else None


def wrapping(element: Element) -> Element:
    """The element as the result of arithmetic, which overflows silently in TensorFlow."""
    return Wrapping(element.unknowns, element.factor) if isinstance(element, Symbol) else element


def on_elements(
    on_numbers: Callable[[int, int], Element],
    on_symbols: Callable[[Dim, Dim], Element] = lambda a, b: None,
    *,
    may_overflow: bool = False,
) -> Callable[..., TensorInfo | SymbolicShape]:
    """`on_symbols` gets true sizes. If the op `may_overflow`, it also gets numbers that may have wrapped."""

    def rule(x: TensorInfo, y: TensorInfo, *, T: DType = DType.INVALID) -> TensorInfo | SymbolicShape:
        def combine(a: Element, b: Element) -> Element:
            if isinstance(a, int) and isinstance(b, int):
                return held_by(T, on_numbers(a, b))
            if a is None or b is None or any(isinstance(n, int) and not 0 <= n < 2**30 for n in (a, b)):
                return None
            if not may_overflow:
                is_sure = not isinstance(a, Wrapping) and not isinstance(b, Wrapping)
                return held_by(T, on_symbols(a, b)) if is_sure else None
            result = held_by(T, on_symbols(a, b))
            is_operand = result in (a, b) and (isinstance(a, int) or isinstance(b, int))
            return result if is_operand else wrapping(result)

        left, right = (x.array(), y.array()) if x.elements and y.elements else (None, None)
        if T not in SIZE_TYPES or left is None or right is None:
            return broadcast(x.shape, y.shape)
        return TensorInfo.of_elements(np.frompyfunc(combine, 2, 1)(left, right))

    return rule
