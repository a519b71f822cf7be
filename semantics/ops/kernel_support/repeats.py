"""Scatter updates in which an index may occur more than once."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["in_rounds"]


def in_rounds(places: Array) -> Iterator[Array]:
    """Indices into a vector of places: first those of each place's first update, then of its second, and so on."""
    order = np.argsort(places, kind="stable")
    _, taken, counts = np.unique(places[order], return_index=True, return_counts=True)
    while taken.size:
        yield order[taken]
        taken, counts = taken[counts > 1] + 1, counts[counts > 1] - 1
