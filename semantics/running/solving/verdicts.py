"""The answers to whether two graphs are equivalent."""

from __future__ import annotations

from dataclasses import dataclass

from tfg_dialect.ir.tensor import Array

__all__ = ["Candidate", "Proof", "Undecided"]


@dataclass(frozen=True)
class Proof:
    """Wherever the first graph does not fail, the second gives the same results."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """Values on which the graphs may differ. Only running them tells, since a meaning may leave results open."""

    feeds: dict[str, Array]
    constants: dict[str, Array]


@dataclass(frozen=True)
class Undecided:
    reason: str
