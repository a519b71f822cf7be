"""The beam search of CTC. Probabilities are logarithms, and the blank is the last class."""

from __future__ import annotations

import heapq
from typing import NamedTuple, TypeAlias

import numpy as np

from tfg_dialect.ir.tensor import Array

__all__ = ["best_sequences"]

_Prefix: TypeAlias = tuple[int, ...]


class _Chances(NamedTuple):
    """Of the paths that spell one prefix: those that end in a blank, those that end in its last label, and all."""

    blank: float
    label: float
    total: float

    def before(self, repeats: bool) -> float:
        """Only a blank can part two equal labels."""
        return self.blank if repeats else self.total


def _carried_on(beam: dict[_Prefix, _Chances], prefix: _Prefix, scores: Array) -> _Chances:
    label = beam[prefix].label
    if prefix:
        if parent := beam.get(prefix[:-1]):
            label = np.logaddexp(label, parent.before(prefix[-2:-1] == prefix[-1:]))
        label += scores[prefix[-1]]
    blank = beam[prefix].total + scores[-1]
    return _Chances(blank, label, np.logaddexp(blank, label))


def _advance(beam: dict[_Prefix, _Chances], scores: Array, width: int) -> dict[_Prefix, _Chances]:
    """As in TensorFlow, a prefix does not grow if it was pushed out before its parent came to it."""
    kept = {prefix: _carried_on(beam, prefix, scores) for prefix in beam}
    worst_first = sorted((chances.total, prefix) for prefix, chances in kept.items())
    children: dict[_Prefix, set[int]] = {prefix: set() for prefix in beam}
    for prefix in filter(None, beam):
        children.get(prefix[:-1], set()).add(prefix[-1])
    abandoned: set[_Prefix] = set()

    def bar() -> float:
        return worst_first[0][0] if len(kept) == width else -np.inf

    for prefix, chances in sorted(beam.items(), key=lambda item: -item[1].total):
        if prefix in abandoned or chances.total <= bar():
            continue
        hopeful = np.flatnonzero(scores[:-1] + chances.total > bar()).tolist()
        for label in sorted({*hopeful, *children[prefix]}):
            if (child := (*prefix, label)) in kept:
                continue
            total = scores[label] + chances.before(prefix[-1:] == (label,))
            if total <= bar():
                abandoned.add(child)
                continue
            if len(kept) == width:
                del kept[heapq.heappop(worst_first)[1]]
            kept[child] = _Chances(-np.inf, total, total)
            heapq.heappush(worst_first, (total, child))
    return kept


def best_sequences(scores: Array, width: int) -> list[tuple[_Prefix, float]]:
    """From a row of normalized scores for each time: up to `width` sequences and their chances, the best first."""
    beam: dict[_Prefix, _Chances] = {(): _Chances(0, -np.inf, 0)}
    for row in scores:
        beam = _advance(beam, row, width)
    return sorted(((prefix, chances.total) for prefix, chances in beam.items()), key=lambda item: -item[1])
