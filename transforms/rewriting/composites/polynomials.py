"""Polynomials in a few tensors. Formulas that differ only in how they order and group their steps have the same one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from tfg_dialect.ir.tensor import Array

__all__ = ["Coefficient", "Polynomial", "is_close", "plus", "times", "total"]

Coefficient: TypeAlias = float | Array
Polynomial: TypeAlias = Mapping[str, Coefficient]
"""A tensor is a letter, and a monomial is its letters in order: `{"axx": 2.0, "": 1.0}` is `2 * a * x**2 + 1`."""


def total(terms: Iterable[tuple[str, Coefficient]]) -> Polynomial:
    sums: dict[str, Coefficient] = {}
    for monomial, coefficient in terms:
        sums[monomial] = sums[monomial] + coefficient if monomial in sums else coefficient
    return {monomial: c for monomial, c in sums.items() if not isinstance(c, float) or c != 0}


def plus(p: Polynomial, q: Polynomial, factor: float = 1.0) -> Polynomial:
    """`p + factor * q`."""
    return total([*p.items(), *((monomial, factor * c) for monomial, c in q.items())])


def times(p: Polynomial, q: Polynomial) -> Polynomial:
    return total(("".join(sorted(m + n)), c * d) for m, c in p.items() for n, d in q.items())


def is_close(p: Polynomial | None, expected: Mapping[str, float], tolerance: float) -> bool:
    """`tolerance` is relative."""
    if p is None or p.keys() != expected.keys():
        return False
    return all(isinstance(c, float) and math.isclose(c, expected[m], rel_tol=tolerance) for m, c in p.items())
