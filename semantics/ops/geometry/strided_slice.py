"""Turns the operands and masks of StridedSlice into a NumPy index."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfg_dialect.semantics.errors import require

__all__ = ["strided_index"]


def strided_index(
    rank: int, begin: Sequence[Any], end: Sequence[Any], strides: Sequence[Any], masks: Sequence[int]
) -> tuple[Any, ...]:
    """One slice or position for each axis, and None for each new axis.

    The masks are those for begin, end, ellipsis, new axis and shrink. Bounds are passed through
    unread, so they may be stand-ins for unknown numbers.
    """
    require(len(begin) == len(end) == len(strides), "begin, end and strides differ in length")
    index: list[Any] = []
    for i, (start, stop, step) in enumerate(zip(begin, end, strides, strict=True)):
        open_start, open_stop, ellipsis, new_axis, shrink = (mask >> i & 1 for mask in masks)
        if ellipsis:
            index.append(...)
        elif new_axis:
            index.append(None)
        elif shrink:
            require(not isinstance(step, int) or step > 0, "a single position needs a positive stride")
            index.append(start)
        else:
            require(step != 0, "a stride is zero")
            index.append(slice(None if open_start else start, None if open_stop else stop, step))
    require(masks[2].bit_count() < 2, "there is more than one ellipsis")
    if ... not in index:
        index.append(...)
    skipped = rank - (len(index) - 1 - index.count(None))
    require(skipped >= 0, f"too many indices for rank {rank}")
    at = index.index(...)
    return (*index[:at], *[slice(None)] * skipped, *index[at + 1 :])
