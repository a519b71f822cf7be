"""Scalars in other types, by value or by their bits."""

from __future__ import annotations

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.smt_support.floats import flushed, is_half, rounded_to
from tfg_dialect.semantics.ops.smt_support.scalars import (
    Scalar,
    constant,
    is_signed,
    sort_of,
    where,
    width_of,
)
from tfg_dialect.semantics.ops.smt_support.unspecified import unspecified_where
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = ["bits_of", "conjugate", "converted", "from_bits", "parts_of"]


def converted(x: Scalar, dtype: DType) -> Scalar:
    """As TensorFlow's CPU casts between real types."""
    if x.dtype is dtype:
        return x
    if dtype is DType.BOOL:
        return ~(x if is_half(x.dtype) else flushed(x)).equals(0)
    if x.dtype is DType.BOOL:
        return where(x, constant(dtype, 1), constant(dtype, 0))
    if dtype.is_integer:
        return _truncated(x, dtype) if x.dtype.is_floating else _resized(x, dtype)
    if is_half(dtype):
        # By way of float32, which rounds twice.
        return rounded_to(dtype, x if x.dtype is DType.FLOAT32 else flushed(converted(x, DType.FLOAT32)))
    if x.dtype.is_integer:
        convert = z3.fpSignedToFP if is_signed(x.dtype) else z3.fpUnsignedToFP
        return Scalar(dtype, convert(z3.RNE(), x.term, sort_of(dtype)))
    if is_half(x.dtype):
        return converted(rounded_to(DType.FLOAT32, x), dtype)
    return flushed(rounded_to(dtype, flushed(x)))


def _resized(x: Scalar, dtype: DType) -> Scalar:
    added = width_of(dtype) - width_of(x.dtype)
    if added <= 0:
        return Scalar(dtype, z3.Extract(width_of(dtype) - 1, 0, x.term))
    extend = z3.SignExt if is_signed(x.dtype) else z3.ZeroExt
    keeps_value = is_signed(dtype) or not is_signed(x.dtype)
    return Scalar(dtype, extend(added, x.term), integer=x.integer if keeps_value else None)


def _truncated(x: Scalar, dtype: DType) -> Scalar:
    """A float that the type cannot hold casts differently on each processor."""
    wide, limits = rounded_to(DType.FLOAT32, x) if is_half(x.dtype) else x, np.iinfo(dtype.numpy)
    # One less than the least integer may round to that integer.
    fits = ((wide >= float(limits.min)) | (wide > float(limits.min - 1))) & (wide < float(limits.max + 1))
    convert = z3.fpToSBV if is_signed(dtype) else z3.fpToUBV
    return unspecified_where(
        ~fits, "overflow", Scalar(dtype, convert(z3.RTZ(), wide.term, sort_of(dtype))), x
    )


def bits_of(x: Scalar) -> Term:
    """A NaN may have any sign and payload, and has the same only where it is computed in the same way."""
    if x.bits is not None or not x.dtype.is_floating:
        return x.term if x.bits is None else x.bits
    any_bits = z3.BitVec(f"bits of NaN {x.term.get_id()}", width_of(x.dtype))
    nan = z3.If(from_bits(x.dtype, any_bits).is_nan().term, any_bits, x.like(np.nan).bits)
    return z3.If(x.is_nan().term, nan, z3.fpToIEEEBV(x.term))


def from_bits(dtype: DType, bits: Term) -> Scalar:
    if dtype.is_floating:
        return Scalar(dtype, z3.fpBVToFP(bits, sort_of(dtype)), bits=bits)
    return Scalar(dtype, bits)


def parts_of(x: Scalar) -> list[Scalar]:
    """The real and the imaginary part of a complex number. Any other scalar is its own only part."""
    if not x.dtype.is_complex:
        return [x]
    dtype = DType.FLOAT32 if x.dtype is DType.COMPLEX64 else DType.FLOAT64
    width = width_of(dtype)
    return [from_bits(dtype, z3.Extract(low + width - 1, low, x.term)) for low in (0, width)]


def conjugate(x: Scalar) -> Scalar:
    """The highest bit of a complex number is the sign of its imaginary part."""
    return Scalar(x.dtype, x.term ^ (1 << width_of(x.dtype) - 1))
