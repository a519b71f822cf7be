"""Changes of element type."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.kernels.float_mode import arithmetic, flush_subnormals
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import (
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INEXACT,
    INTEGERS,
    NUMBERS,
    WIDE_FLOATS,
    require_type,
)
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


@kernel("Cast", exact=True)
def cast(x: Array, *, DstT: DType, SrcT: DType = DType.INVALID, Truncate: bool = False) -> Array:
    target = DstT.numpy
    if DstT.is_quantized or SrcT.is_quantized:
        raise Unsupported("casts of quantized types are not implemented")
    if x.dtype == target:
        return x
    require_type(x.dtype, NUMBERS | BOOL)
    require_type(target, NUMBERS | BOOL)
    if Truncate and x.dtype in INEXACT and target in INEXACT:
        raise Unsupported("a truncating cast between floats is not implemented")
    if target in BOOL:
        return (x if x.dtype in HALVES else flush_subnormals(x)) != 0
    if x.dtype in COMPLEX and target not in COMPLEX:
        x = np.real(x)
    if target in INTEGERS:
        return _to_integer(x, target)
    if target in HALVES:
        # By way of float32, which rounds twice.
        narrow = x if x.dtype == np.float32 else flush_subnormals(x.astype(np.float32))
        return narrow.astype(target)
    if x.dtype in HALVES:
        x = x.astype(np.float32)
    # Subnormals are lost only where the processor converts between precisions.
    if np.real(x).dtype == np.real(np.zeros((), target)).dtype:
        return x.astype(target)
    return flush_subnormals(flush_subnormals(x).astype(target))


def _to_integer(x: Array, target: np.dtype[Any]) -> Array:
    if x.dtype in FLOATS:
        x, limits = np.trunc(x.astype(np.float64)), np.iinfo(target)
        if not ((x >= float(limits.min)) & (x < float(limits.max + 1))).all():
            raise Unsupported(f"a float that {target} cannot hold casts differently on each processor")
    return x.astype(target)


@kernel("Bitcast", types=NUMBERS, exact=True)
def bitcast(x: Array, *, type: DType) -> Array:
    require_type(type.numpy, NUMBERS)
    size, shape = type.numpy.itemsize, x.shape
    if size > x.itemsize:
        require(shape[-1:] == (size // x.itemsize,), f"the last axis of {shape} does not make one {type}")
        shape = shape[:-1]
    elif size < x.itemsize:
        shape = (*shape, x.itemsize // size)
    return x.ravel().view(type.numpy).reshape(shape)


@kernel("Complex", types=WIDE_FLOATS, exact=True)
def make_complex(real: Array, imaginary: Array) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


kernel("Real", types=COMPLEX, exact=True)(lambda x: np.real(x))
kernel("Imag", types=COMPLEX, exact=True)(lambda x: x.imag)
kernel("Conj", types=COMPLEX, exact=True)(lambda x: np.conj(x))
kernel("ComplexAbs", types=COMPLEX)(arithmetic(lambda x: np.abs(x)))
