"""How a meaning says when its op fails, and asks about sizes that are not known.

A meaning may branch on such a question as a kernel would. The prover then runs it once for each answer.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple, Protocol

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant
from tfg_dialect.semantics.ops.smt_support.sizes import Condition, Index, Size, all_of, is_equal

__all__ = [
    "CURRENT_CASE",
    "Case",
    "ElementCheck",
    "as_scalar",
    "as_size",
    "holds",
    "known_axis",
    "require_each",
    "require_that",
]


class ElementCheck(NamedTuple):
    """An op fails unless the test is true at each index of the shape."""

    shape: Index
    test: Callable[[Index], Scalar | Condition]


class Case(Protocol):
    """The inputs for which the questions so far have the answers that were given."""

    def holds(self, condition: Condition) -> bool: ...

    def require(self, condition: Condition) -> None: ...

    def require_each(self, check: ElementCheck) -> None: ...

    def assume(self, fact: Scalar | Condition) -> None: ...

    def as_size(self, x: Scalar) -> Size: ...

    def as_scalar(self, dtype: DType, size: Size) -> Scalar: ...


CURRENT_CASE = ContextVar[Case]("case")


def holds(condition: Condition) -> bool:
    return condition if isinstance(condition, bool) else CURRENT_CASE.get().holds(condition)


def require_that(*conditions: Condition) -> None:
    """The op fails unless all are true. For what is known, `require` does the same."""
    condition = all_of(conditions)
    require(condition is not False, "the operands do not fit the op")
    if condition is not True:
        CURRENT_CASE.get().require(condition)


def require_each(
    shape: Index, test: Callable[[Index], Scalar | Condition], element: Callable[[Index], Scalar]
) -> Callable[[Index], Scalar]:
    """The op fails unless the test is true at each index. Whoever reads an element may rely on it there."""
    case = CURRENT_CASE.get()
    case.require_each(ElementCheck(shape, test))

    def checked_element(index: Index) -> Scalar:
        case.assume(test(index))
        return element(index)

    return checked_element


def as_size(x: Scalar) -> Size:
    """The value of an integer element."""
    return CURRENT_CASE.get().as_size(x) if x.integer is None else x.integer


def as_scalar(dtype: DType, size: Size) -> Scalar:
    """The size is taken to fit the type."""
    return constant(dtype, size) if isinstance(size, int) else CURRENT_CASE.get().as_scalar(dtype, size)


def known_axis(axis: Size, rank: int) -> int:
    """The axis counted from the front. Each value of an unknown one is a case of its own."""
    require_that(axis >= -rank, axis < rank)
    require(rank, "a scalar has no axis")
    if isinstance(axis, int):
        return axis % rank
    return next((known for known in range(rank - 1) if holds(is_equal(axis % rank, known))), rank - 1)
