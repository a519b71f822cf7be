"""Sizes, indices and conditions on them. What is known stays a Python value, which needs no solver."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import TypeAlias

from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = [
    "Condition",
    "Index",
    "Size",
    "all_of",
    "any_of",
    "are_equal",
    "choose",
    "is_equal",
    "is_identical",
    "is_within",
    "negation",
    "plus",
    "product_of",
    "quotient",
    "ravel",
    "remainder",
    "replaced",
    "times",
    "unravel",
]

Size: TypeAlias = Term
"""A Python integer or an unbounded integer of z3."""
Condition: TypeAlias = Term
"""A Python boolean or one of z3."""
Index: TypeAlias = tuple[Size, ...]


def is_identical(a: Size, b: Size) -> bool:
    """Whether they are the same number or the same term. Other sizes may still be equal."""
    if isinstance(a, int) or isinstance(b, int):
        return isinstance(a, int) and isinstance(b, int) and a == b
    return a is b or a.eq(b)


def is_equal(a: Size, b: Size) -> Condition:
    return True if is_identical(a, b) else a == b


def are_equal(a: Sequence[Size], b: Sequence[Size]) -> Condition:
    return len(a) == len(b) and all_of(map(is_equal, a, b))


def all_of(conditions: Iterable[Condition]) -> Condition:
    open_ones = [condition for condition in conditions if condition is not True]
    if any(condition is False for condition in open_ones):
        return False
    return z3.And(open_ones) if open_ones[1:] else open_ones[0] if open_ones else True


def any_of(conditions: Iterable[Condition]) -> Condition:
    open_ones = [condition for condition in conditions if condition is not False]
    if any(condition is True for condition in open_ones):
        return True
    return z3.Or(open_ones) if open_ones[1:] else open_ones[0] if open_ones else False


def negation(condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else z3.Not(condition)


def choose(condition: Condition, if_true: Term, if_false: Term) -> Term:
    if isinstance(condition, bool):
        return if_true if condition else if_false
    return z3.If(condition, if_true, if_false)


def is_within(index: Sequence[Size], shape: Sequence[Size]) -> Condition:
    return all_of(bound for i, size in zip(index, shape, strict=True) for bound in (i >= 0, i < size))


def plus(a: Size, b: Size) -> Size:
    return b if is_identical(a, 0) else a if is_identical(b, 0) else a + b


def times(a: Size, b: Size) -> Size:
    if is_identical(a, 0) or is_identical(b, 0):
        return 0
    return b if is_identical(a, 1) else a if is_identical(b, 1) else a * b


def product_of(sizes: Iterable[Size]) -> Size:
    return reduce(times, sizes, 1)


def quotient(a: Size, b: Size) -> Size:
    """Rounds down. It means something only where `b` is positive."""
    if is_identical(b, 0) or is_identical(b, 1):
        return a
    return a // b if isinstance(a, int) and isinstance(b, int) else a / b


def remainder(a: Size, b: Size) -> Size:
    """It means something only where `b` is positive."""
    return 0 if is_identical(b, 0) or is_identical(b, 1) else a % b


def ravel(index: Sequence[Size], shape: Sequence[Size]) -> Size:
    """The position of an element in row-major order."""
    position: Size = 0
    for i, size in zip(index, shape, strict=True):
        position = plus(times(position, size), i)
    return position


def unravel(position: Size, shape: Sequence[Size]) -> Index:
    inner: Index = ()
    for size in reversed(shape[1:]):
        position, inner = quotient(position, size), (remainder(position, size), *inner)
    return (position, *inner) if shape else ()


def replaced(index: Index, axis: int, *sizes: Size) -> Index:
    """A shape or an index, with any number of entries in the place of one."""
    return (*index[:axis], *sizes, *index[axis + 1 :])
