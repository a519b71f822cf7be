"""Unknown sizes, the polynomials that they form, and their values."""

from __future__ import annotations

import itertools
import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import SupportsIndex, TypeAlias, overload

from tfg_dialect.errors import TfgError

__all__ = ["Polynomial", "Size", "Symbol", "evaluate", "multiply", "substitute", "sum_of", "symbols_in"]

_Term: TypeAlias = tuple[tuple[int, ...], int]
"""The numbers of the unknowns that are multiplied, in order, and their factor."""

_numbers = itertools.count()


class _Expression:
    """Arithmetic gives the simplest of a number, a `Symbol` and a `Polynomial`, so `==` compares values."""

    def __add__(self, other: Size) -> Size:
        return sum_of([self, other]) if _is_size(other) else NotImplemented  # pyright: ignore[reportArgumentType]

    def __mul__(self, other: Size) -> Size:
        return multiply([self, other]) if _is_size(other) else NotImplemented  # pyright: ignore[reportArgumentType]

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __sub__(self, other: Size) -> Size:
        return self + -other if _is_size(other) else NotImplemented

    def __rsub__(self, other: Size) -> Size:
        return -self + other

    def __pow__(self, exponent: int) -> Size:
        if exponent < 0:
            raise ValueError(f"({self}) ** {exponent} is not a size")
        return multiply([self * 1] * exponent)

    def __floordiv__(self, divisor: int | Symbol) -> Size:
        """Only by a divisor of every term, since a polynomial cannot round."""
        if divisor == 0:
            raise ZeroDivisionError(f"({self}) // 0")
        if isinstance(divisor, Polynomial) or not _is_size(divisor):
            return NotImplemented
        ((by_unknowns, by_factor),) = _terms(divisor)
        terms = [(Counter(unknowns), factor) for unknowns, factor in _terms(self * 1)]
        if any(factor % by_factor or Counter(by_unknowns) - unknowns for unknowns, factor in terms):
            raise ValueError(f"{divisor} does not divide {self}; evaluate the size first")
        return _simplest(((*(u - Counter(by_unknowns)).elements(),), f // by_factor) for u, f in terms)


@dataclass(frozen=True, repr=False)
class Symbol(_Expression):
    """An unknown size, never negative. `Symbol()` is a new one; equal symbols are equal at run time.

    A product of sizes is a symbol too: `factor` times the sizes that `unknowns` numbers. It prints as `s3`, or
    as `a1` if it comes from the arguments of the function that it is in.
    """

    unknowns: tuple[int, ...] = field(default_factory=lambda: (next(_numbers),))
    factor: int = 1

    def __repr__(self) -> str:
        return _term_text(self.unknowns, self.factor)


@dataclass(frozen=True, repr=False)
class Polynomial(_Expression):
    """A sum of `terms`, such as `2*s0*s1 + 8`. Arithmetic on symbols makes these. No shape holds one."""

    terms: tuple[_Term, ...]

    def __repr__(self) -> str:
        return " + ".join(itertools.starmap(_term_text, self.terms)).replace("+ -", "- ")


Size: TypeAlias = int | Symbol | Polynomial


def _term_text(unknowns: tuple[int, ...], factor: int) -> str:
    names = "*".join(f"s{number}" if number >= 0 else f"a{-number}" for number in unknowns)
    if not names:
        return str(factor)
    return {1: "", -1: "-"}.get(factor, f"{factor}*") + names


def _is_size(other: object) -> bool:
    return isinstance(other, Integral | _Expression)


def _terms(size: Size) -> tuple[_Term, ...]:
    if isinstance(size, Polynomial):
        return size.terms
    return ((size.unknowns, size.factor),) if isinstance(size, Symbol) else (((), operator.index(size)),)


def _simplest(terms: Iterable[_Term]) -> Size:
    factors = Counter[tuple[int, ...]]()
    for unknowns, factor in terms:
        factors[tuple(sorted(unknowns))] += factor
    kept = sorted((term for term in factors.items() if term[1]), key=lambda term: (-len(term[0]), term[0]))
    match kept:
        case []:
            return 0
        case [((), number)]:
            return number
        case [(unknowns, factor)] if factor > 0:
            return Symbol(unknowns, factor)
    return Polynomial(tuple(kept))


def sum_of(sizes: Iterable[Size]) -> Size:
    """Adds `sizes`. For many, it is quicker than `sum`."""
    return _simplest(term for size in sizes for term in _terms(size))


def multiply(sizes: Iterable[Size]) -> Size:
    """The exact product of `sizes`."""
    result: Size = 1
    for size in sizes:
        result = _simplest((a + b, m * n) for a, m in _terms(result) for b, n in _terms(size))
    return result


def symbols_in(size: Size | tuple[Size, ...]) -> list[Symbol]:
    """The single unknowns that a `size` or a shape depends on, each once."""
    terms = (term for part in (size if isinstance(size, tuple) else [size]) for term in _terms(part))
    return [Symbol((number,)) for number in sorted({number for unknowns, _ in terms for number in unknowns})]


@overload
def substitute(size: Size, values: Mapping[Symbol, Size]) -> Size: ...
@overload
def substitute(size: tuple[Size, ...], values: Mapping[Symbol, Size]) -> tuple[Size, ...]: ...
def substitute(size: Size | tuple[Size, ...], values: Mapping[Symbol, Size]) -> Size | tuple[Size, ...]:
    """Replaces symbols in a `size` or a shape, all at once.

    Args:
        values: A number or another size for some single unknowns. The other unknowns stay.
    """
    if isinstance(size, tuple):
        return tuple(substitute(part, values) for part in size)
    for symbol in values:
        if not isinstance(symbol, Symbol) or len(symbol.unknowns) != 1 or symbol.factor != 1:
            raise TfgError(f"{symbol!r} is not a single unknown, so it cannot be given a value")
    return sum_of(
        multiply([factor, *(values.get(single := Symbol((number,)), single) for number in unknowns)])
        for unknowns, factor in _terms(size)
    )


@overload
def evaluate(size: Size, values: Mapping[Symbol, SupportsIndex]) -> int: ...
@overload
def evaluate(size: tuple[Size, ...], values: Mapping[Symbol, SupportsIndex]) -> tuple[int, ...]: ...
def evaluate(size: Size | tuple[Size, ...], values: Mapping[Symbol, SupportsIndex]) -> int | tuple[int, ...]:
    """The numbers of a `size` or a shape. It is a `TfgError` if `values` lacks one of its symbols."""
    if isinstance(size, tuple):
        return tuple(evaluate(part, values) for part in size)
    if size is None:
        raise TfgError("an unknown rank or count cannot be evaluated")
    found = substitute(size, {symbol: operator.index(value) for symbol, value in values.items()})
    if not isinstance(found, int):
        raise TfgError(f"{size} cannot be evaluated without {', '.join(map(str, symbols_in(found)))}")
    return found
