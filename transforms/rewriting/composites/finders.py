"""The table of the functions that look for a formula around a node."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.composites.expansion import Fusion

__all__ = ["FINDERS", "Finder", "finds_around"]

Finder: TypeAlias = Callable[[Body, NodeOp], Iterable[Fusion]]
FINDERS: dict[str, list[Finder]] = {}


def finds_around(*op_names: str) -> Callable[[Finder], Finder]:
    """Registers a finder for the nodes of these ops, its *anchors*. It gives the fusions that it sees, the best first.

    An anchor is the step of a formula that is no arithmetic. In the polynomials, its result is `a`.
    """

    def register(finder: Finder) -> Finder:
        for name in op_names:
            FINDERS.setdefault(name, []).append(finder)
        return finder

    return register
