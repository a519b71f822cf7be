"""TensorFlow's floating-point environment: subnormals count as zero, and 16-bit floats compute in float32."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.copying import without_repeats
from tfg_dialect.semantics.ops.kernel_support.type_sets import HALVES, type_set

__all__ = [
    "arithmetic",
    "binary",
    "flush_subnormals",
    "is_arithmetic",
    "on_flushed_inputs",
    "unary",
    "widen",
    "without_subnormals",
]

_F = TypeVar("_F", bound=Callable[..., Any])

# Not float16: its subnormals are normal numbers in float32, where the processor meets them.
_FLUSHED = type_set("bfloat16 float32 float64")
_BLOCK = 1 << 16
_JUST_BELOW_ONE = {np.dtype(t): np.array(np.nextafter(t(1), t(0))) for t in (np.float32, np.float64)}
# NumPy keeps its error state in a context variable. Entering this context is much quicker than `np.errstate`.
_RAISING_ON_UNDERFLOW = Context()
_RAISING_ON_UNDERFLOW.run(np.seterr, all="ignore", under="raise")

_PLAIN_FUNCTIONS = WeakKeyDictionary[Callable[..., Any], Callable[..., Any]]()
"""For each kernel that `arithmetic` made, the function inside it."""


def flush_subnormals(x: Array) -> Array:
    """`x` with zeros of the same sign in place of subnormals."""
    if (factor := _JUST_BELOW_ONE.get(x.dtype)) is not None:
        if not _underflows(x, factor):
            return x
    elif x.dtype.kind in "biuO":
        return x
    elif x.dtype.kind == "c":
        flushed = np.empty_like(x)
        flushed.real, flushed.imag = flush_subnormals(np.real(x)), flush_subnormals(np.imag(x))
        return flushed
    elif x.dtype not in _FLUSHED:
        return x
    tiny = np.finfo(np.float64 if x.itemsize == 8 else np.float32).tiny
    sizes = np.abs(without_repeats(x)[0])
    if ((sizes < tiny) & (sizes > 0)).any():
        return np.where(np.abs(x) < tiny, np.copysign(np.zeros((), x.dtype), x), x)
    return x


def _underflows(x: Array, factor: Array) -> bool:
    """Multiplying any subnormal by a number just below 1 sets the underflow flag. That takes a single pass."""
    run = _RAISING_ON_UNDERFLOW.copy().run
    try:
        if x.size <= _BLOCK:
            run(np.multiply, x, factor)
            return False
        # A splat is looked at once, and a large tensor in blocks that stay in the cache.
        flat = (without_repeats(x)[0] if 0 in x.strides else x).ravel("K")
        for start in range(0, flat.size, _BLOCK):
            run(np.multiply, flat[start : start + _BLOCK], factor)
    except FloatingPointError:
        return True
    return False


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
            result = _flushed(result)
            return result.astype(dtype) if dtype in HALVES and result.dtype.kind == "f" else result

        results = function(*map(widen, inputs), **attrs)
        return tuple(map(narrow, results)) if isinstance(results, tuple) else narrow(results)

    _PLAIN_FUNCTIONS[compute] = function
    return cast(_F, compute)


def is_arithmetic(kernel: Callable[..., Any]) -> bool:
    """Whether `arithmetic` made this kernel, so that its results hold no subnormal."""
    return kernel in _PLAIN_FUNCTIONS


def on_flushed_inputs(kernel: Callable[..., Any], flushed: Sequence[bool]) -> Callable[..., Any]:
    """The same kernel, which does not search the inputs that are known to hold no subnormal.

    No input may be a 16-bit float.
    """
    if not is_arithmetic(kernel):
        return kernel
    function = _PLAIN_FUNCTIONS[kernel]
    searched = [index for index, is_flushed in enumerate(flushed) if not is_flushed]

    def compute(*inputs: Array, **attrs: Any) -> Any:
        arguments: Any = [*inputs] if searched else inputs
        for index in searched:
            arguments[index] = flush_subnormals(arguments[index])
        if type(results := function(*arguments, **attrs)) is np.ndarray:
            return flush_subnormals(results)
        return tuple(map(_flushed, results)) if type(results) is tuple else _flushed(results)

    return compute


def _flushed(result: Any) -> Array:
    if type(result) is not np.ndarray:
        result = np.asarray(result, object if isinstance(result, bytes) else None)
    return flush_subnormals(result)


def unary(function: Callable[[Array], Any]) -> Callable[[Array], Array]:
    """A NumPy function as a kernel of one input. A ufunc would take a second one as its output."""
    _PLAIN_FUNCTIONS[kernel := arithmetic(lambda x: function(x))] = function
    return kernel


def binary(function: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Array]:
    """A NumPy function as a kernel of two inputs."""
    _PLAIN_FUNCTIONS[kernel := arithmetic(lambda x, y: function(x, y))] = function
    return kernel
