"""Choosing among overlapping boxes. Overlaps are computed in TensorFlow's order, since a last bit can drop a box."""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals, widen

__all__ = ["box_overlaps", "suppress", "suppress_softly"]

_Overlaps: TypeAlias = Callable[[Any, Any], Array]
"""From the indices of candidates and of chosen boxes, which broadcast."""

_BLOCK = 128
"""Candidates are compared this many at a time, since the first few usually fill the result."""


def box_overlaps(boxes: Array, scores: Array) -> _Overlaps:
    """Intersection over union. A box may be given by either of its diagonals."""
    require(
        scores.ndim == 1 and boxes.shape == (len(scores), 4),
        f"boxes {boxes.shape} do not fit scores {scores.shape}",
    )
    y1, x1, y2, x2 = widen(boxes).T
    top, left, bottom, right = np.minimum(y1, y2), np.minimum(x1, x2), np.maximum(y1, y2), np.maximum(x1, x2)
    areas = flush_subnormals((bottom - top) * (right - left))

    def overlaps(i: Any, j: Any) -> Array:
        height = np.maximum(np.minimum(bottom[i], bottom[j]) - np.maximum(top[i], top[j]), 0)
        width = np.maximum(np.minimum(right[i], right[j]) - np.maximum(left[i], left[j]), 0)
        shared = flush_subnormals(height * width)
        ratios = np.where((areas[i] <= 0) | (areas[j] <= 0), 0, shared / (areas[i] + areas[j] - shared))
        return flush_subnormals(ratios).astype(boxes.dtype)

    return overlaps


def _without_nan(overlaps: Array) -> Array:
    if np.isnan(overlaps).any():
        raise Unsupported("the overlap of two boxes is NaN")
    return overlaps


def _candidates(scores: Array, least_score: Any) -> Array:
    """The best first, and of equal ones the earliest."""
    scores = widen(scores)
    passing = np.flatnonzero(scores > widen(np.asarray(least_score)))
    return passing[np.argsort(-scores[passing], kind="stable")]


def suppress(overlaps: _Overlaps, scores: Array, limit: int, most_overlap: Any, least_score: Any) -> Array:
    require(limit >= 0, "the number of boxes to keep is negative")
    candidates, chosen = _candidates(scores, least_score), []
    for start in range(0, len(candidates), _BLOCK):
        if len(chosen) == limit:
            break
        block = candidates[start : start + _BLOCK]
        rivals = np.append(block, np.array(chosen, np.intp))
        clashes = _without_nan(overlaps(block[:, None], rivals)) > most_overlap
        is_out = clashes[:, len(block) :].any(1)
        for place, index in enumerate(block):
            if not is_out[place] and len(chosen) < limit:
                chosen.append(index)
                is_out |= clashes[:, place]
    return np.array(chosen, np.int32)


def suppress_softly(
    overlaps: _Overlaps, scores: Array, limit: int, least_score: Any, sigma: Any
) -> tuple[Array, Array]:
    """A chosen box lowers the scores of those that it overlaps. A score is updated only when its turn comes."""
    require(limit >= 0, "the number of boxes to keep is negative")
    queue = [(-scores[index], index, 0) for index in _candidates(scores, least_score)]
    chosen, chosen_scores, decay = [], [], -0.5 / sigma
    while queue and len(chosen) < limit:
        negated, index, seen = heapq.heappop(queue)
        shared = _without_nan(overlaps(index, np.array(chosen[seen:][::-1], np.intp)))
        steps = np.multiply.accumulate(np.append(-negated, np.exp(decay * shared * shared)))
        if (steps <= least_score).any():
            continue
        if steps[-1] == -negated:
            chosen.append(index)
            chosen_scores.append(steps[-1])
        elif not np.isnan(steps[-1]):
            heapq.heappush(queue, (-steps[-1], index, len(chosen)))
    return np.array(chosen, np.int32), np.array(chosen_scores, scores.dtype)
