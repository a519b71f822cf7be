"""Whether a kernel's results on given inputs are sure to have TensorFlow's bits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.kernels import evaluate, is_exact

__all__ = ["is_exact_on", "may_be_exact"]

_SELECTING = frozenset({"Maximum", "Minimum", "Max", "Min", "Relu", "Relu6", "ClipByValue"})
_CORRECTLY_ROUNDED = frozenset({"Sqrt"})
_SUMMING = frozenset({"Sum", "AddN", "Cumsum", "Range"})
_CONTRACTING = frozenset({"MatMul", "BatchMatMul", "BatchMatMulV2"})
_SOMETIMES_EXACT = _SELECTING | _CORRECTLY_ROUNDED | _SUMMING | _CONTRACTING | {"Prod"}
_FRACTION_BITS = 0, 4, 8


def may_be_exact(op_type: str, dtypes: Sequence[DType]) -> bool:
    """Whether it is worth computing results of these types to ask `is_exact_on`."""
    return op_type in _SOMETIMES_EXACT or all(is_exact(op_type, dtype) for dtype in dtypes)


def is_exact_on(
    op_type: str, inputs: Sequence[Array], attrs: Mapping[str, Any], results: Sequence[Array]
) -> bool:
    if all(is_exact(op_type, DType.from_numpy(result.dtype)) for result in results):
        return True
    if op_type not in _SOMETIMES_EXACT or not DType.from_numpy(results[0].dtype).is_floating:
        return False
    result = results[0]
    floats = [x for x in inputs if x.dtype == result.dtype]
    with np.errstate(all="ignore"):
        if op_type in _SELECTING:
            # Which operand is picked matters only among NaNs, and among numbers that count as zero.
            return all(_is_ordinary(x.astype(np.float64), x.dtype) for x in floats)
        if result.dtype not in (np.float32, np.float64):
            return False
        if op_type in _CORRECTLY_ROUNDED:
            return _is_ordinary(inputs[0], result.dtype) and bool(np.isfinite(result).all())
        if op_type == "AddN" and len(inputs) <= 2:
            return True
        # The sign of a zero would depend on whether the sum starts from zero or from its first term.
        if not result.all() and any(np.signbit(x).any() for x in floats):
            return False
        return _never_rounds(op_type, inputs, attrs, floats, result)


def _is_ordinary(x: Array, dtype: np.dtype[Any]) -> bool:
    tiny = np.finfo(np.float64 if dtype == np.float64 else np.float32).tiny
    return bool(((np.abs(x) >= tiny) | ((x == 0) & ~np.signbit(x))).all())


def _never_rounds(
    op_type: str, inputs: Sequence[Array], attrs: Mapping[str, Any], floats: Sequence[Array], result: Array
) -> bool:
    """Whether all terms lie on one grid of binary fractions, and no partial result can outgrow the mantissa."""
    bits = next((b for b in _FRACTION_BITS if all(((x * 2**b) % 1 == 0).all() for x in floats)), None)
    if bits is None or (op_type == "Prod" and (bits or not floats[0].all())):
        return False
    if op_type == "Range":
        bound = 2 * sum(float(np.abs(x).max()) for x in floats)
    else:
        (sizes,) = evaluate(op_type, [np.abs(x) if x.dtype == result.dtype else x for x in inputs], attrs)
        bound = float(np.max(sizes, initial=0))  # pyright: ignore
    return bound * 2 ** (bits * (2 if op_type in _CONTRACTING else 1)) < 2 ** np.finfo(result.dtype).nmant
