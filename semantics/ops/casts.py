"""Changes of element type, and the parts of complex numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.builders import chain_rule
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic, flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import (
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INEXACT,
    INTEGERS,
    NUMBERS,
    WIDE_FLOATS,
    require_type,
    type_set,
)
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import SymbolicShape
from tfg_dialect.semantics.ops.shape_support.elements import SIZE_TYPES, held_by, wrapping
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conversions import bits_of, conjugate, converted, from_bits
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise, map_elements
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, has_meaning, width_of
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__: list[str] = []

_NIBBLES = type_set("int4 uint4")
_EIGHT_BIT_FLOATS = type_set("float8_e4m3fn float8_e5m2")


def _to_integer(x: Array, target: np.dtype[Any]) -> Array:
    if x.dtype in FLOATS:
        x, limits = np.trunc(x.astype(np.float64)), np.iinfo(target)
        if not ((x >= float(limits.min)) & (x < float(limits.max + 1))).all():
            raise Unsupported(f"a float that {target} cannot hold casts differently on each processor")
    return x.astype(target)


def _rounded_to_odd(x: Array) -> Array:
    """A float32 that rounds to a narrower type as `x` does. ml_dtypes 0.4 would round twice."""
    narrow = x.astype(np.float32)
    is_wrong = np.isfinite(narrow) & (narrow != x) & (narrow.view(np.uint32) % 2 == 0)
    return np.where(
        is_wrong, np.nextafter(narrow, np.where(x > narrow, np.inf, -np.inf).astype(np.float32)), narrow
    )


def cast(x: Array, *, DstT: DType, SrcT: DType = DType.INVALID, Truncate: bool = False) -> Array:
    target = DstT.numpy
    if DstT.is_quantized or SrcT.is_quantized:
        raise Unsupported("casts of quantized types are not implemented")
    if x.dtype == target:
        return x
    if x.dtype in _NIBBLES or target in _NIBBLES:
        is_integral = all(dtype in INTEGERS | _NIBBLES for dtype in (x.dtype, target))
        require(is_integral, f"TensorFlow has no kernel that casts {x.dtype} to {target}")
        return x.astype(np.int64).astype(target)
    if not Truncate and x.dtype in _EIGHT_BIT_FLOATS and target in FLOATS:
        return x.astype(np.float32).astype(target)
    if not Truncate and x.dtype in FLOATS and target in _EIGHT_BIT_FLOATS:
        return _rounded_to_odd(x.astype(np.float64)).astype(target)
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


def cast_shape(x: TensorInfo, *, DstT: DType, SrcT: DType = DType.INVALID) -> TensorInfo | SymbolicShape:
    if x.elements is None or DstT not in SIZE_TYPES:
        return x.shape
    elements = tuple(held_by(DstT, element) for element in x.elements)
    narrows = DstT is DType.INT32 and SrcT is not DType.INT32
    return TensorInfo(x.shape, tuple(map(wrapping, elements)) if narrows else elements)


_cast_elements = elementwise(lambda x, *, dtype: converted(x, dtype))


def cast_smt(x: SymbolicTensor, *, DstT: DType, Truncate: bool) -> SymbolicTensor:
    if x.dtype is DstT:
        return x
    if not has_meaning(DstT) or (Truncate and x.dtype.is_floating and DstT.is_floating):
        raise Unsupported(f"this cast to {DstT} has no SMT meaning")
    return _cast_elements(x, dtype=DstT)


define(
    "Cast",
    kernel=cast,
    exact=True,
    shape=cast_shape,
    gradient=chain_rule(lambda g, x, y, dy: g.cast(dy, dtype_of(x))),
    smt=cast_smt,
)


def bitcast(x: Array, *, type: DType) -> Array:
    require_type(type.numpy, NUMBERS)
    size, shape = type.numpy.itemsize, x.shape
    if size > x.itemsize:
        require(shape[-1:] == (size // x.itemsize,), f"the last axis of {shape} does not make one {type}")
        shape = shape[:-1]
    elif size < x.itemsize:
        shape = (*shape, x.itemsize // size)
    return x.ravel().view(type.numpy).reshape(shape)


def bitcast_shape(x: TensorInfo, *, T: DType, type: DType) -> SymbolicShape:
    old, new = T.numpy.itemsize, type.numpy.itemsize
    if x.shape is None or old == new:
        return x.shape
    return x.shape[:-1] if new > old else (*x.shape, old // new)


def _reinterpreted(x: Scalar, *, dtype: DType) -> Scalar:
    return from_bits(dtype, bits_of(x))


def bitcast_smt(x: SymbolicTensor, *, type: DType) -> SymbolicTensor:
    if x.dtype is type:
        return x
    if not has_meaning(type) or width_of(type) != width_of(x.dtype):
        raise Unsupported(f"a bitcast from {x.dtype} to {type} has no SMT meaning")
    return map_elements(_reinterpreted, [x], {"dtype": type})


define("Bitcast", kernel=bitcast, types=NUMBERS, exact=True, shape=bitcast_shape, smt=bitcast_smt)


def make_complex(real: Array, imaginary: Array) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


define("Complex", kernel=make_complex, types=WIDE_FLOATS, exact=True, shape=broadcasting)
define("Real", kernel=lambda x: np.real(x), types=COMPLEX, exact=True, shape=like_first_input)
define("Imag", kernel=lambda x: x.imag, types=COMPLEX, exact=True, shape=like_first_input)
define(
    "Conj",
    kernel=lambda x: np.conj(x),
    types=COMPLEX,
    exact=True,
    shape=like_first_input,
    smt=lambda x: map_elements(conjugate, [x]),
)
define("ComplexAbs", kernel=arithmetic(lambda x: np.abs(x)), types=COMPLEX, shape=like_first_input)
