"""One element of a tensor as a term: an IEEE float, a wrapping integer or a boolean."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.smt_support.sizes import Size
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = ["Scalar", "constant", "has_meaning", "is_signed", "sort_of", "variable", "where", "width_of"]

_FLOAT_FORMATS = {
    DType.FLOAT16: (5, 11),
    DType.BFLOAT16: (8, 8),
    DType.FLOAT32: (8, 24),
    DType.FLOAT64: (11, 53),
}
_SIGNED = DType.INT8, DType.INT16, DType.INT32, DType.INT64
_UNSIGNED = DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64


def has_meaning(dtype: DType) -> bool:
    """Whether arithmetic on this type has an SMT meaning."""
    return dtype in _FLOAT_FORMATS or dtype in _SIGNED or dtype in _UNSIGNED or dtype is DType.BOOL


def is_signed(dtype: DType) -> bool:
    return dtype in _SIGNED


def width_of(dtype: DType) -> int:
    return 8 * dtype.numpy.itemsize


@cache
def sort_of(dtype: DType) -> Term:
    """A complex number is only its bits, which is enough to move it and to conjugate it."""
    if dtype in _FLOAT_FORMATS:
        return z3.FPSort(*_FLOAT_FORMATS[dtype])
    if dtype.is_ref or not (has_meaning(dtype) or dtype.is_complex):
        raise Unsupported(f"{dtype} has no SMT meaning")
    return z3.BoolSort() if dtype is DType.BOOL else z3.BitVecSort(width_of(dtype))


class Scalar:
    """Operators are those of IEEE 754 and of C. A Python number takes the type of the other operand."""

    def __init__(self, dtype: DType, term: Term, *, integer: Size = None, bits: Term = None) -> None:
        self.dtype, self.term = dtype, term
        self.integer = integer
        """The same value as a size, if it is one or is known."""
        self.bits = bits
        """Those of a float that was made from bits. Its term does not tell one NaN from another."""

    def __bool__(self) -> bool:
        raise TypeError("the value of a Scalar is not known; use `where`")

    def like(self, value: Scalar | float) -> Scalar:
        return value if isinstance(value, Scalar) else constant(self.dtype, value)

    def _combine(self, other: Scalar | float, on_floats: Callable[..., Term], on_integers: Any) -> Scalar:
        terms = self.term, self.like(other).term
        return Scalar(
            self.dtype, on_floats(z3.RNE(), *terms) if self.dtype.is_floating else on_integers(*terms)
        )

    def __add__(self, other: Scalar | float) -> Scalar:
        return self._combine(other, z3.fpAdd, operator.add)

    def __sub__(self, other: Scalar | float) -> Scalar:
        return self._combine(other, z3.fpSub, operator.sub)

    def __mul__(self, other: Scalar | float) -> Scalar:
        return self._combine(other, z3.fpMul, operator.mul)

    def __truediv__(self, other: Scalar | float) -> Scalar:
        """A quotient of integers is rounded towards zero."""
        return self._combine(other, z3.fpDiv, operator.truediv if is_signed(self.dtype) else z3.UDiv)

    def __mod__(self, other: Scalar) -> Scalar:
        """For integers. The remainder has the sign of the dividend."""
        return Scalar(self.dtype, (z3.SRem if is_signed(self.dtype) else z3.URem)(self.term, other.term))

    def __neg__(self) -> Scalar:
        return Scalar(self.dtype, -self.term)

    def __abs__(self) -> Scalar:
        if self.dtype.is_floating:
            return Scalar(self.dtype, z3.fpAbs(self.term))
        return where(self < 0, -self, self)

    def __lt__(self, other: Scalar | float) -> Scalar:
        less = z3.ULT if self.dtype in _UNSIGNED else operator.lt
        return Scalar(DType.BOOL, less(self.term, self.like(other).term))

    def __le__(self, other: Scalar | float) -> Scalar:
        at_most = z3.ULE if self.dtype in _UNSIGNED else operator.le
        return Scalar(DType.BOOL, at_most(self.term, self.like(other).term))

    def __gt__(self, other: Scalar | float) -> Scalar:
        return self.like(other) < self

    def __ge__(self, other: Scalar | float) -> Scalar:
        return self.like(other) <= self

    def equals(self, other: Scalar | float) -> Scalar:
        """A NaN equals nothing, and the two zeros are equal."""
        equal = z3.fpEQ if self.dtype.is_floating else operator.eq
        return Scalar(DType.BOOL, equal(self.term, self.like(other).term))

    def _bitwise(self, other: Scalar, on_booleans: Any, on_integers: Any) -> Scalar:
        combine = on_booleans if self.dtype is DType.BOOL else on_integers
        return Scalar(self.dtype, combine(self.term, other.term))

    def __and__(self, other: Scalar) -> Scalar:
        return self._bitwise(other, z3.And, operator.and_)

    def __or__(self, other: Scalar) -> Scalar:
        return self._bitwise(other, z3.Or, operator.or_)

    def __xor__(self, other: Scalar) -> Scalar:
        return self._bitwise(other, z3.Xor, operator.xor)

    def __invert__(self) -> Scalar:
        return Scalar(self.dtype, z3.Not(self.term) if self.dtype is DType.BOOL else ~self.term)

    def __lshift__(self, count: Scalar) -> Scalar:
        return Scalar(self.dtype, self.term << count.term)

    def __rshift__(self, count: Scalar) -> Scalar:
        shift = operator.rshift if is_signed(self.dtype) else z3.LShR
        return Scalar(self.dtype, shift(self.term, count.term))

    def is_nan(self) -> Scalar:
        return Scalar(DType.BOOL, z3.fpIsNaN(self.term))

    def is_inf(self) -> Scalar:
        return Scalar(DType.BOOL, z3.fpIsInf(self.term))

    def is_finite(self) -> Scalar:
        return ~(self.is_nan() | self.is_inf())

    def is_subnormal(self) -> Scalar:
        return Scalar(DType.BOOL, z3.fpIsSubnormal(self.term))

    def has_sign_bit(self) -> Scalar:
        """For a float that is no NaN."""
        return Scalar(DType.BOOL, z3.fpIsNegative(self.term))

    def _rounded(self, mode: Term) -> Scalar:
        return Scalar(self.dtype, z3.fpRoundToIntegral(mode, self.term)) if self.dtype.is_floating else self

    def floor(self) -> Scalar:
        return self._rounded(z3.RTN())

    def ceil(self) -> Scalar:
        return self._rounded(z3.RTP())

    def trunc(self) -> Scalar:
        return self._rounded(z3.RTZ())

    def rint(self) -> Scalar:
        return self._rounded(z3.RNE())

    def sqrt(self) -> Scalar:
        return Scalar(self.dtype, z3.fpSqrt(z3.RNE(), self.term))


def where(condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
    return Scalar(x.dtype, z3.If(condition.term, x.term, y.term))


@lru_cache(maxsize=4096)
def variable(dtype: DType, name: str) -> Scalar:
    return Scalar(dtype, z3.Const(name, sort_of(dtype)))


def constant(dtype: DType, value: Any) -> Scalar:
    with np.errstate(all="ignore"):
        return _constant(dtype, np.asarray(value).astype(dtype.numpy).tobytes())


@lru_cache(maxsize=4096)
def _constant(dtype: DType, data: bytes) -> Scalar:
    """Equal constants are one object, so that what is computed from them can be cached too."""
    sort = sort_of(dtype)
    if dtype is DType.BOOL:
        return Scalar(dtype, z3.BoolVal(any(data)))
    bits = z3.BitVecVal(int.from_bytes(data, "little"), width_of(dtype))
    if dtype.is_floating:
        return Scalar(dtype, z3.simplify(z3.fpBVToFP(bits, sort)), bits=bits)
    integer = int.from_bytes(data, "little", signed=is_signed(dtype)) if dtype.is_integer else None
    return Scalar(dtype, bits, integer=integer)
