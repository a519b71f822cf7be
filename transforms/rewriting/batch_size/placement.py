"""Which axis of a Reshape's result holds the batch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

__all__ = ["BatchPosition", "Placement", "place_batch"]


class BatchPosition(NamedTuple):
    """The size of `axis` is `factor` times the batch size. `outer` is the part of `factor` that varies more slowly.

    A batch of 4 that is merged with 5 steps, as in [5, 4, 3] to [20, 3], has 5 for both. In [4, 5, 3] to
    [20, 3], `outer` is 1. It is None if it is not known.
    """

    axis: int
    factor: int
    outer: int | None


class Placement(NamedTuple):
    position: BatchPosition
    is_ambiguous: bool
    """A batch of 1 that has no axis of its own leaves no trace, so the axis may be meant to hold one example."""


def place_batch(
    shape: Sequence[int | None], batch: BatchPosition, size: int, target: Sequence[int | None]
) -> Placement | None:
    """A Reshape keeps the order of the elements, so the batch is where as many elements come before it as before.

    None if no one axis of the `target` holds the whole batch. `size` is the batch size that it was written for.
    """
    leading = [length for length in shape[: batch.axis] if length is not None]
    if len(leading) < batch.axis:
        return None
    # An axis whose inner order is not known must stay in one piece.
    start = math.prod(leading) * (batch.outer or 1)
    end = start * size * (batch.factor if batch.outer is None else 1)
    candidates: list[BatchPosition] = []
    before = 1
    for axis, length in enumerate(target):
        if length is None or length <= 0:
            break
        if start % before == 0 and before * length % end == 0:
            outer = None if batch.outer is None else start // before
            candidates.append(BatchPosition(axis, length // size, outer))
        before *= length
    if not candidates:
        return None
    own = next((position for position in candidates if position.factor == 1), None)
    return Placement(own or candidates[0], is_ambiguous=size == 1 and own is None)
