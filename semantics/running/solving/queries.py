"""Bounded calls of z3."""

from __future__ import annotations

from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from tfg_dialect.semantics.ops.smt_support.sizes import Condition
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3

__all__ = ["Answer", "Formula", "Satisfiability", "is_impossible", "solve", "solve_bits", "solve_sizes"]

# z3 counts its own steps, so that a verdict does not depend on the machine. The clock is only a backstop.
_STEPS_FOR_SIZES = 300_000
_STEPS_FOR_BITS = 12_000_000
_TIMEOUT_MS = 30_000


class Satisfiability(Enum):
    SATISFIABLE = "sat"
    IMPOSSIBLE = "unsat"
    UNKNOWN = "unknown"


class Answer(NamedTuple):
    status: Satisfiability
    model: Term = None


class Formula:
    """A term as the key of a cache. z3 shares equal terms, so they have one number while one of them lives."""

    def __init__(self, term: Term) -> None:
        self.term, self._number = term, term.get_id()

    def __hash__(self) -> int:
        return self._number

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self._number == other._number


def solve(solver: Term, formula: Term, steps: int) -> Answer:
    solver.set("rlimit", steps, "timeout", _TIMEOUT_MS)
    solver.add(formula)
    try:
        status = Satisfiability(str(solver.check()))
    except z3.Z3Exception:  # Some tactics report their limits in this way.
        return Answer(Satisfiability.UNKNOWN)
    return Answer(status, solver.model() if status is Satisfiability.SATISFIABLE else None)


def solve_sizes(condition: Condition) -> Answer:
    """For a formula that is mostly about sizes and indices. Graphs that differ only in types share the answer."""
    return _solve_sizes(Formula(z3.BoolVal(condition) if isinstance(condition, bool) else condition))


@lru_cache(maxsize=16384)
def _solve_sizes(formula: Formula) -> Answer:
    return solve(z3.SimpleSolver(), formula.term, _STEPS_FOR_SIZES)


def is_impossible(condition: Condition) -> bool:
    if isinstance(condition, bool):
        return not condition
    return solve_sizes(condition).status is Satisfiability.IMPOSSIBLE


def solve_bits(formula: Term, effort: float = 1) -> Answer:
    """For a formula of floats, bit vectors and booleans that has no uninterpreted function."""
    return solve(z3.Tactic("qffp").solver(), formula, int(effort * _STEPS_FOR_BITS))
