"""Sizes that are numbers or symbols, and their arithmetic."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.shape_support.symbols import Symbol

__all__ = [
    "MAX_RANK",
    "MAX_SIZE",
    "Dim",
    "Element",
    "PartialShape",
    "Symbol",
    "SymbolicShape",
    "Wrapping",
    "bounded_rank",
    "broadcast",
    "broadcast_dims",
    "exact_quotient",
    "merge_dims",
    "merge_shapes",
    "product",
    "total",
    "unknown_dims",
]

MAX_SIZE = 2**63 - 1
MAX_RANK = 254
"""TensorFlow's limit. Without one, each Gather of a chain could double the rank."""
_MAX_UNKNOWNS = 8
"""A longer product becomes a new symbol. Squaring a size again and again would take exponential space."""


class Wrapping(Symbol):
    """A number that the graph computes from sizes. It equals the symbol only if nothing overflowed.

    It occurs among the elements of a tensor, never in a shape, and `TensorInfo.flat` hides it.
    """


Dim: TypeAlias = int | Symbol
SymbolicShape: TypeAlias = tuple[Dim, ...] | None
# None is a number of which nothing is known: it may be negative, or differ from one use to the next.
Element: TypeAlias = Dim | None
PartialShape: TypeAlias = tuple[Element, ...] | None


def bounded_rank(rank: int) -> int:
    """A rank may come from the size of an operand, which can be anything."""
    if rank > 2 * MAX_RANK:  # Paddings have two numbers for each axis.
        raise Unsupported(f"a rank of {rank} is beyond TensorFlow's limit")
    return rank


def unknown_dims(rank: int) -> tuple[Dim, ...]:
    return tuple(Symbol() for _ in range(bounded_rank(rank)))


def _split(dim: Dim) -> tuple[int, tuple[int, ...]]:
    return (dim.factor, dim.unknowns) if isinstance(dim, Symbol) else (dim, ())


def _monomial(factor: int, unknowns: Iterable[int]) -> Dim:
    ordered = tuple(sorted(unknowns))
    if abs(factor) > MAX_SIZE or (factor and len(ordered) > _MAX_UNKNOWNS):
        return Symbol()
    return Symbol(ordered, factor) if ordered and factor else factor


def product(dims: Iterable[Element]) -> Dim:
    factor, unknowns = 1, ()
    for dim in dims:
        more_factor, more_unknowns = _split(Symbol() if dim is None else dim)
        factor, unknowns = factor * more_factor, unknowns + more_unknowns
    return _monomial(factor, unknowns)


def total(dims: Iterable[Element]) -> Dim:
    terms = [_split(Symbol() if dim is None else dim) for dim in dims if dim != 0] or [(0, ())]
    factor = sum(factor for factor, _ in terms)
    alike = len({unknowns for _, unknowns in terms}) == 1
    return _monomial(factor, terms[0][1]) if alike else Symbol()


def exact_quotient(dim: Dim, divisor: Dim) -> Dim:
    """A new symbol unless the divisor is visibly a factor. Two numbers must divide without a rest."""
    (factor, unknowns), (by_factor, by_unknowns) = _split(dim), _split(divisor)
    if not unknowns and not by_unknowns:
        require(by_factor and factor % by_factor == 0, f"{dim} is not a multiple of {divisor}")
    if not by_factor or factor % by_factor or Counter(by_unknowns) - Counter(unknowns):
        return Symbol()
    return _monomial(factor // by_factor, (Counter(unknowns) - Counter(by_unknowns)).elements())


def merge_dims(*dims: Element) -> Dim:
    """The most telling of several descriptions of one size."""
    numbers = {dim for dim in dims if isinstance(dim, int)}
    require(len(numbers) <= 1, f"sizes {sorted(numbers)} differ")
    return numbers.pop() if numbers else next(filter(None, dims), None) or Symbol()


def merge_shapes(*shapes: PartialShape) -> SymbolicShape:
    ranked = [shape for shape in shapes if shape is not None]
    require(len({len(shape) for shape in ranked}) <= 1, f"the ranks of {ranked} differ")
    return tuple(merge_dims(*dims) for dims in zip(*ranked, strict=True)) if ranked else None


def broadcast(*shapes: SymbolicShape) -> SymbolicShape:
    ranked = [shape[::-1] for shape in shapes if shape is not None]
    if len(ranked) < len(shapes):
        return None
    return tuple(broadcast_dims(*dims) for dims in itertools.zip_longest(*ranked, fillvalue=1))[::-1]


def broadcast_dims(*dims: Dim) -> Dim:
    rest = set(dims) - {1} or {1}
    # Of two different symbols, either may be the 1.
    ambiguous = len(rest) > 1 and all(isinstance(dim, Symbol) for dim in rest)
    return Symbol() if ambiguous else merge_dims(*rest)
