"""Non-maximum suppression with padded results. Each round chooses one box and compares it with all the others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import (
    move_axis,
    pad_axis,
    take_in_batches,
)
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import sum_over, widened
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.searching import largest_first
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []

_OUT = -math.inf
"""The score of a box that is no candidate."""


class _Boxes(NamedTuple):
    """The boxes run along the last axis of each field."""

    top: Value
    left: Value
    bottom: Value
    right: Value

    @staticmethod
    def of(boxes: Value) -> _Boxes:
        """A box may be given by either of its diagonals."""
        y1, x1, y2, x2 = (widened(boxes[..., corner]) for corner in range(4))
        return _Boxes(hlo.minimum(y1, y2), hlo.minimum(x1, x2), hlo.maximum(y1, y2), hlo.maximum(x1, x2))

    @property
    def areas(self) -> Value:
        return (self.bottom - self.top) * (self.right - self.left)

    def overlaps(self, other: _Boxes) -> Value:
        """Intersection over union."""
        height = hlo.maximum(hlo.minimum(self.bottom, other.bottom) - hlo.maximum(self.top, other.top), 0)
        width = hlo.maximum(hlo.minimum(self.right, other.right) - hlo.maximum(self.left, other.left), 0)
        shared, own, others = height * width, self.areas, other.areas
        return hlo.select((own <= 0) | (others <= 0), 0, shared / (own + others - shared))


def _best(scores: Value) -> list[Value]:
    """The highest score along the last axis, and its first index. Two plain reductions are faster than a joint one."""
    axis = scores.rank - 1
    highest = hlo.reduce(scores, [axis], hlo.maximum, _OUT)[..., None]
    last = scores.shape[axis] - 1
    places = hlo.select(hlo.equal(scores, highest), hlo.iota(scores.shape, axis), last)
    return [highest, hlo.reduce(places, [axis], hlo.minimum, last)[..., None]]


def _suppress(
    boxes: Value, scores: Value, limit: int, most_overlap: Value, least_score: Value, sigma: float = 0
) -> list[Value]:
    """The indices and the scores of the `limit` boxes that are chosen from each row of `scores`.

    `scores` has the axes (image, class, box), and `boxes` has one class or all. Unused places have the score `_OUT`.
    """
    shape = (*scores.shape[:2], limit)
    nothing = [hlo.full(shape, 0, DType.INT32), hlo.full(shape, _OUT, DType.FLOAT32)]
    if not scores.size or not limit:
        return nothing
    all_boxes, floor = _Boxes.of(boxes), widened(hlo.convert(least_score, boxes.dtype))
    initial = hlo.select(widened(scores) > floor, widened(scores), _OUT)

    def choose(turn: Value, _: Value, live: Value, indices: Value, chosen: Value) -> list[Value]:
        # Decay raises a negative score, but TensorFlow sees that only when the box has its turn.
        score, index = _best(hlo.minimum(live, initial) if sigma else live)
        box = (
            take_in_batches(boxes, index, 2) if boxes.shape[1] > 1 else take_in_batches(boxes[:, 0], index, 1)
        )
        overlaps = hlo.convert(all_boxes.overlaps(_Boxes.of(box)), boxes.dtype)
        if sigma:
            score = take_in_batches(live, index, 2)
            live *= hlo.exponential(-0.5 / sigma * widened(overlaps) * widened(overlaps))
            is_out = ~(live > floor)
        else:
            is_out = overlaps > hlo.convert(most_overlap, boxes.dtype)
        return [
            turn + 1,
            hlo.reduce(score > _OUT, range(3), hlo.or_, False),
            hlo.select(is_out | hlo.equal(hlo.iota(live.shape, 2), index), _OUT, live),
            hlo.dynamic_update_slice(indices, index, [0, 0, turn]),
            hlo.dynamic_update_slice(chosen, score, [0, 0, turn]),
        ]

    rounds = min(limit, scores.shape[2])
    start = [hlo.constant(0, DType.INT32), hlo.constant(True), initial, *nothing]
    return hlo.while_loop(lambda turn, found_any, *_: (turn < rounds) & found_any, choose, start)[3:]


def _choice(
    boxes: Value, scores: Value, length: int, most_overlap: Value, least_score: Value, sigma: float = 0
) -> list[Value]:
    """The result has a static `length` if it is padded to max_output_size."""
    found = _suppress(boxes[None, None], scores[None, None], length, most_overlap, least_score, sigma)
    indices, chosen = (tensor[0, 0] for tensor in found)
    is_used = chosen > _OUT
    count = sum_over(hlo.convert(is_used, DType.INT32), [0])
    return [hlo.select(is_used, indices, 0), hlo.convert(hlo.select(is_used, chosen, 0), scores.dtype), count]


@lowering("NonMaxSuppressionV4")
def suppress_v4(
    boxes: Value, scores: Value, limit: Value, most_overlap: Value, least_score: Value, *, result: StaticType
) -> list[Value]:
    indices, _, count = _choice(boxes, scores, result.shape[0], most_overlap, least_score)
    return [indices, count]


@lowering("NonMaxSuppressionV5")
def suppress_v5(
    boxes: Value,
    scores: Value,
    limit: Value,
    most_overlap: Value,
    least_score: Value,
    sigma: Value,
    *,
    result: StaticType,
) -> list[Value]:
    softness = float(sigma.constant())
    require(softness >= 0, "soft_nms_sigma is negative")
    return _choice(boxes, scores, result.shape[0], most_overlap, least_score, softness)


@lowering("CombinedNonMaxSuppression")
def suppress_combined(
    boxes: Value,
    scores: Value,
    class_limit: Value,
    total_limit: Value,
    most_overlap: Value,
    least_score: Value,
    *,
    clip_boxes: bool,
    results: Sequence[StaticType],
) -> list[Value]:
    if not scores.size or 0 in results[0].shape:
        return [hlo.full(result.shape, 0, result.dtype) for result in results]
    images, length = results[1].shape
    limit = min(class_limit.integers()[0], length, scores.shape[1])
    require(limit > 0, "the numbers of boxes to keep must be positive")
    found = _suppress(move_axis(boxes, 2, 1), move_axis(scores, 2, 1), limit, most_overlap, least_score)
    rows, chosen = (hlo.reshape(tensor, (images, -1)) for tensor in found)
    chosen, places = largest_first(pad_axis(chosen, 1, 0, max(length - chosen.shape[1], 0), _OUT), length)
    rows, labels, is_used = take_in_batches(rows, places, 1), places / limit, chosen > _OUT
    classes = boxes.shape[2]
    kept = take_in_batches(
        hlo.reshape(boxes, (images, -1, 4)), rows * classes + labels if classes > 1 else rows, 1
    )
    return [
        hlo.select(is_used[..., None], hlo.clamp(0, kept, 1) if clip_boxes else kept, 0),
        hlo.convert(hlo.select(is_used, chosen, 0), scores.dtype),
        hlo.convert(hlo.select(is_used, labels, 0), scores.dtype),
        sum_over(hlo.convert(is_used, DType.INT32), [1]),
    ]
