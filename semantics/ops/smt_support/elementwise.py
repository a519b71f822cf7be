"""Meanings of ops that broadcast their operands and apply a function to each element."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce, wraps
from typing import Any

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.smt_support.conditions import require_each, require_that
from tfg_dialect.semantics.ops.smt_support.floats import in_float_mode
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, variable
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Condition,
    Index,
    Size,
    all_of,
    any_of,
    are_equal,
    choose,
    is_equal,
    is_identical,
)
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["can_broadcast", "elementwise", "map_elements", "real_operands", "smt_arithmetic", "stretched"]

Meaning = Callable[..., SymbolicTensor]


def can_broadcast(a: Index, b: Index) -> Condition:
    pairs = zip(a[::-1], b[::-1], strict=False)
    return all_of(
        is_identical(m, n) or any_of([is_equal(m, 1), is_equal(n, 1), is_equal(m, n)]) for m, n in pairs
    )


def _broadcast_size(a: Size, b: Size) -> Size:
    if is_identical(a, b) or is_identical(b, 1):
        return a
    return b if isinstance(b, int) else choose(is_equal(a, 1), b, a)


def _broadcast_shape(a: Index, b: Index) -> Index:
    require_that(can_broadcast(a, b))
    rank = max(len(a), len(b))
    return tuple(map(_broadcast_size, (1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b))


def stretched(x: SymbolicTensor, shape: Index) -> SymbolicTensor:
    """`x` in a shape that it is known to broadcast to."""
    if x.rank == len(shape) and all(map(is_identical, x.shape, shape)):
        return x
    if all(is_identical(size, 1) for size in x.shape):
        origin = (0,) * x.rank
        return SymbolicTensor(x.dtype, shape, lambda index: x.at(origin), lambda position: x.at(origin))
    added = len(shape) - x.rank

    def source(index: Index) -> Index:
        axes = zip(index[added:], x.shape, shape[added:], strict=True)
        return tuple(i if is_identical(old, new) else choose(is_equal(old, 1), 0, i) for i, old, new in axes)

    return x.moved(shape, source)


@lru_cache(maxsize=8192)
def _applied(
    function: Callable[..., Scalar], key: str, attrs: tuple[tuple[str, Any], ...], *operands: Scalar
) -> Scalar:
    """Building terms takes longer than most proofs. `key` tells an attribute of 0.0 from one of -0.0."""
    return function(*operands, **dict(attrs))


def map_elements(
    function: Callable[..., Scalar],
    inputs: Sequence[SymbolicTensor],
    attrs: dict[str, Any] | None = None,
    requires: Callable[..., Scalar | bool] | None = None,
) -> SymbolicTensor:
    """Broadcasts the inputs. The op fails unless `requires` is true of the operands of each element."""
    shape = reduce(_broadcast_shape, (x.shape for x in inputs))
    operands, settings = [stretched(x, shape) for x in inputs], tuple((attrs or {}).items())

    def apply(elements: Sequence[Scalar]) -> Scalar:
        return _applied(function, repr(settings), settings, *elements)

    def at(index: Index) -> Scalar:
        return apply([x.at(index) for x in operands])

    def flat(position: Size) -> Scalar:
        return apply([x.at_position(position) for x in operands])

    # This also lets the function decline its types or attributes before any element is read.
    samples = [variable(x.dtype, "sample") for x in inputs]
    dtype = apply(samples).dtype
    if requires is not None and requires(*samples) is not True:
        return SymbolicTensor(
            dtype, shape, require_each(shape, lambda i: requires(*(x.at(i) for x in operands)), at)
        )
    size = next((x.size for x in inputs if are_equal(x.shape, shape) is True), None)
    return SymbolicTensor(dtype, shape, at, flat if all(x.flat for x in operands) else None, size)


def elementwise(
    function: Callable[..., Scalar], requires: Callable[..., Scalar | bool] | None = None
) -> Meaning:
    """The meaning of an op, from a function of real scalars that takes attributes as a kernel does."""

    @wraps(function)
    def meaning(*inputs: SymbolicTensor, **attrs: Any) -> SymbolicTensor:
        return map_elements(function, real_operands(*inputs), attrs, requires)

    return meaning


def real_operands(*inputs: SymbolicTensor) -> Sequence[SymbolicTensor]:
    if any(x.dtype.is_complex for x in inputs):
        raise Unsupported("arithmetic on complex numbers has no SMT meaning")
    return inputs


def smt_arithmetic(
    function: Callable[..., Scalar], requires: Callable[..., Scalar | bool] | None = None
) -> Meaning:
    """Like `elementwise`, for a kernel that is `arithmetic`."""
    return elementwise(in_float_mode(function), requires)
