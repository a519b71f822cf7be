"""TensorFlow's floating-point environment: subnormals count as zero, and 16-bit floats compute in float32."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.type_sets import COMPLEX, HALVES, type_set

__all__ = ["arithmetic", "binary", "flush_subnormals", "unary", "widen", "without_subnormals"]

_F = TypeVar("_F", bound=Callable[..., Any])

# Not float16: its subnormals are normal numbers in float32, where the processor meets them.
_FLUSHED = type_set("bfloat16 float32 float64")
_BLOCK = 1 << 16


def flush_subnormals(x: Array) -> Array:
    """`x` with zeros of the same sign in place of subnormals."""
    if x.dtype in COMPLEX:
        flushed = np.empty_like(x)
        flushed.real, flushed.imag = flush_subnormals(np.real(x)), flush_subnormals(np.imag(x))
        return flushed
    if x.dtype not in _FLUSHED:
        return x
    tiny = np.finfo(np.float64 if x.itemsize == 8 else np.float32).tiny
    # A splat is looked at once, and a large tensor in blocks that stay in the cache.
    stored = x[tuple(slice(None) if step else slice(1) for step in x.strides)] if 0 in x.strides else x
    flat = stored.ravel("K")
    for start in range(0, flat.size, _BLOCK):
        sizes = np.abs(flat[start : start + _BLOCK])
        if not sizes.min() >= tiny and ((sizes < tiny) & (sizes > 0)).any():
            return np.where(np.abs(x) < tiny, np.copysign(np.zeros((), x.dtype), x), x)
    return x


def without_subnormals(function: _F) -> _F:
    """Declines subnormal inputs, for ops where TensorFlow's answer to them depends on the C library."""

    @wraps(function)
    def checked(*inputs: Array) -> Any:
        if any(x.dtype in _FLUSHED and flush_subnormals(x) is not x for x in inputs):
            raise Unsupported("the result for a subnormal input differs between platforms")
        return function(*inputs)

    return cast(_F, checked)


def widen(x: Array) -> Array:
    """`x` as the processor's arithmetic sees it."""
    return flush_subnormals(x.astype(np.float32) if x.dtype in HALVES else x)


def arithmetic(function: _F) -> _F:
    """Runs a function of arrays on widened inputs, and rounds its float results to the first input's type."""

    @wraps(function)
    def compute(*inputs: Array, **attrs: Any) -> Any:
        dtype = inputs[0].dtype

        def narrow(result: Any) -> Array:
            result = flush_subnormals(np.asarray(result, object if isinstance(result, bytes) else None))
            return result.astype(dtype) if dtype in HALVES and result.dtype.kind == "f" else result

        results = function(*map(widen, inputs), **attrs)
        return tuple(map(narrow, results)) if isinstance(results, tuple) else narrow(results)

    return cast(_F, compute)


def unary(function: Callable[[Array], Any]) -> Callable[[Array], Array]:
    """A NumPy function as a kernel of one input. A ufunc would take a second one as its output."""
    return arithmetic(lambda x: function(x))


def binary(function: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Array]:
    """A NumPy function as a kernel of two inputs."""
    return arithmetic(lambda x, y: function(x, y))
