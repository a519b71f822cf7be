"""TensorFlow's floating-point environment on terms, as `kernel_support/float_mode.py` has it on arrays."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant, sort_of, where
from tfg_dialect.semantics.ops.smt_support.unspecified import on_some_platforms, unspecified_where
from tfg_dialect.semantics.ops.smt_support.z3_library import z3

__all__ = [
    "flushed",
    "in_float_mode",
    "is_flushed_away",
    "is_half",
    "larger",
    "open_on_subnormals",
    "rounded_to",
    "smaller",
    "truncated_remainder",
    "widened",
]


def is_half(dtype: DType) -> bool:
    return dtype in (DType.FLOAT16, DType.BFLOAT16)


def _flushes(dtype: DType) -> bool:
    return dtype.is_floating and dtype is not DType.FLOAT16


def is_flushed_away(x: Scalar) -> Scalar:
    """Whether it is a subnormal that arithmetic takes for zero."""
    return x.is_subnormal() if _flushes(x.dtype) else constant(DType.BOOL, False)


def flushed(x: Scalar) -> Scalar:
    if not _flushes(x.dtype):
        return x
    return where(x.is_subnormal(), where(x.has_sign_bit(), x.like(-0.0), x.like(0.0)), x)


def rounded_to(dtype: DType, x: Scalar) -> Scalar:
    """A float in another precision."""
    return x if x.dtype is dtype else Scalar(dtype, z3.fpFPToFP(z3.RNE(), x.term, sort_of(dtype)))


def widened(x: Scalar) -> Scalar:
    """`x` as the processor's arithmetic sees it."""
    return rounded_to(DType.FLOAT32, flushed(x)) if is_half(x.dtype) else flushed(x)


def in_float_mode(function: Callable[..., Scalar]) -> Callable[..., Scalar]:
    """Applies a function to widened operands, and rounds a float result to the first operand's type."""

    @wraps(function)
    def compute(*operands: Scalar, **attrs: Any) -> Scalar:
        result = function(*map(widened, operands), **attrs)
        return rounded_to(operands[0].dtype, flushed(result)) if result.dtype.is_floating else result

    return compute


def open_on_subnormals(name: str, function: Callable[[Scalar, Scalar], Scalar]) -> Callable[..., Scalar]:
    """For a kernel that is `without_subnormals`."""

    def compute(x: Scalar, y: Scalar) -> Scalar:
        return unspecified_where(is_flushed_away(x) | is_flushed_away(y), name, function(x, y), x, y)

    return compute


def _either(name: str, is_first: Scalar, x: Scalar, y: Scalar) -> Scalar:
    """A NaN wins. Which of two zeros does is left open."""
    if not x.dtype.is_floating:
        return where(is_first, x, y)
    keeps_negative, keeps_positive = (
        on_some_platforms(f"{name} prefers a first operand of {zero}", x.dtype) for zero in ("-0", "+0")
    )
    wins_tie = x.equals(y) & where(x.has_sign_bit(), keeps_negative, keeps_positive)
    return where(x.is_nan() | is_first | wins_tie, x, y)


def larger(x: Scalar, y: Scalar | float, name: str = "maximum") -> Scalar:
    """Ops of different names may choose differently between two zeros."""
    return _either(name, x > y, x, x.like(y))


def smaller(x: Scalar, y: Scalar | float, name: str = "minimum") -> Scalar:
    return _either(name, x < y, x, x.like(y))


def truncated_remainder(x: Scalar, y: Scalar) -> Scalar:
    """C's `%` and `fmod`. Where floats really have to be divided it is left open, since z3 runs out of memory."""
    if not x.dtype.is_floating:
        return x % y
    size = abs(unspecified_where(abs(x) >= abs(y), "fmod", abs(x), abs(x), abs(y)))
    is_invalid = ~x.is_finite() | y.is_nan() | y.equals(0)
    return where(is_invalid, x.like(float("nan")), where(x.has_sign_bit(), -size, size))
