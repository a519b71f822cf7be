"""Non-maximum suppression. ONNX Runtime's has TensorFlow's order, ties and strict thresholds."""

from __future__ import annotations

import math
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.image_sampling import as_float
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest

__all__: list[str] = []


def _survivors(boxes: Value, scores: Value, limit: Value, most_overlap: Value, least_score: Value) -> Value:
    """A row for each, with its image, its class and its box, in this order and then by score."""
    if boxes.dtype != DType.FLOAT32:
        raise Unsupported(
            f"ONNX computes the overlaps of boxes in float32, not in {boxes.dtype}; cast the boxes to float32"
        )
    settings = (ox.reshape(x, [1]) for x in (ox.int64(limit), as_float(most_overlap), as_float(least_score)))
    return op.NonMaxSuppression(boxes, scores, *settings)


def _chosen(boxes: Value, scores: Value, *settings: Value) -> Value:
    return ox.pick(_survivors(ox.unsqueeze(boxes, 0), ox.unsqueeze(scores, 0, 1), *settings), slice(None), 2)


@onnx_rule("NonMaxSuppressionV2", "NonMaxSuppressionV3")
def suppress(
    boxes: Value, scores: Value, limit: Value, most_overlap: Value, least_score: Value | None = None
) -> Value:
    least_score = ox.constant(lowest(scores.dtype.numpy)) if least_score is None else least_score
    return ox.cast(_chosen(boxes, scores, limit, most_overlap, least_score), DType.INT32)


@onnx_rule("NonMaxSuppression")
def suppress_v1(boxes: Value, scores: Value, limit: Value, *, iou_threshold: float) -> Value:
    return suppress(boxes, scores, limit, ox.constant(iou_threshold, DType.FLOAT32))


def _with_count(vectors: Sequence[Value], limit: Value, is_padded: bool) -> list[Value]:
    count = vectors[0].size(0)
    if is_padded:
        vectors = [ox.pad(vector, [(0, ox.elements_of(limit)[0] - count)]) for vector in vectors]
    return [*vectors, ox.from_elements([count], DType.INT32, is_scalar=True)]


@onnx_rule("NonMaxSuppressionV4")
def suppress_v4(
    boxes: Value, scores: Value, limit: Value, *thresholds: Value, pad_to_max_output_size: bool
) -> list[Value]:
    return _with_count([suppress(boxes, scores, limit, *thresholds)], limit, pad_to_max_output_size)


def _suppress_softly(
    boxes: Value, scores: Value, limit: Value, least_score: Value, sigma: Value
) -> Sequence[Value]:
    """Each round takes the best box, and lowers the scores of those that it overlaps."""
    candidates = ox.reshape(op.NonZero(scores > least_score), [-1])
    corners = ox.split(op.Gather(boxes, candidates), [2, 2], 1)
    starts, ends, given = op.Min(*corners), op.Max(*corners), op.Gather(scores, candidates)

    def area(sides: Value) -> Value:
        return ox.pick(sides, slice(None), 0) * ox.pick(sides, slice(None), 1)

    areas, places, decay = area(ends - starts), ox.arange(candidates.size(0)), -0.5 / sigma

    def is_left(current: Value, is_open: Value) -> Value:
        return is_open & (current > least_score)

    def take_best(_: Value, current: Value, is_open: Value, *taken: Value) -> list[Value]:
        # A negative score rises, which TensorFlow notices only when the box has its turn.
        ranks = ox.select(is_left(current, is_open), op.Min(current, given), -math.inf)
        best = op.ArgMax(ranks, axis=0, keepdims=1)
        shared = area(op.Relu(op.Min(ends, op.Gather(ends, best)) - op.Max(starts, op.Gather(starts, best))))
        overlaps = ox.select(shared > 0, shared / (areas + op.Gather(areas, best) - shared), 0)
        lists = zip(taken, (candidates, current), strict=True)
        return [
            current * op.Exp(decay * overlaps * overlaps),
            is_open & ~ox.equal(places, best),
            *(op.Concat(earlier, op.Gather(source, best), axis=0) for earlier, source in lists),
        ]

    return ox.loop(
        ox.int64(limit),
        take_best,
        [given, given > least_score, ox.constant([], DType.INT64), ox.constant([], scores.dtype)],
        condition=lambda current, is_open, *_: ox.any_of(is_left(current, is_open), [0]),
    )[2:]


@onnx_rule("NonMaxSuppressionV5")
def suppress_v5(
    boxes: Value,
    scores: Value,
    limit: Value,
    most_overlap: Value,
    least_score: Value,
    sigma: Value,
    *,
    pad_to_max_output_size: bool,
) -> list[Value]:
    def outright() -> list[Value]:
        indices = _chosen(boxes, scores, limit, most_overlap, least_score)
        return [indices, op.Gather(scores, indices)]

    chosen, chosen_scores = ox.cond(
        ox.constant(0, sigma.dtype) < sigma,
        lambda: _suppress_softly(boxes, scores, limit, least_score, sigma),
        outright,
    )
    return _with_count([ox.cast(chosen, DType.INT32), chosen_scores], limit, pad_to_max_output_size)


def _detections(boxes: Value, scores: Value, *settings: Value) -> list[Value]:
    """The image, the box, the score and the class of all that is left when each class is suppressed alone."""
    batch, count, classes = scores.sizes
    by_class = ox.transpose(scores, [0, 2, 1])
    if is_shared := boxes.shape[2] == 1:
        boxes = ox.squeeze(boxes, 2)
    else:  # Each class becomes an image of its own.
        boxes = ox.broadcast_to(ox.transpose(boxes, [0, 2, 1, 3]), [batch, classes, count, 4])
        boxes = ox.reshape(boxes, [batch * classes, count, 4])
        by_class = ox.reshape(by_class, [batch * classes, 1, count])
    found = _survivors(boxes, by_class, *settings)
    images, labels = (ox.pick(found, slice(None), column) for column in (0, 1))
    if not is_shared:
        images, labels = images // ox.greater_of(classes, 1), images % ox.greater_of(classes, 1)
    kept_boxes = op.GatherND(boxes, op.Gather(found, [0, 2], axis=1))
    return [images, kept_boxes, op.GatherND(by_class, found), as_float(labels)]


def _best_of_each_image(images: Value, scores: Value, batch: Size, length: Size) -> tuple[Value, Value]:
    """The numbers of the detections, of which equal ones keep their order, and which of them are real."""
    table = ox.select(ox.equal(ox.unsqueeze(ox.arange(batch), 1), images), scores, -math.inf)
    best, order = op.TopK(ox.pad(table, [(0, 0), (0, length)], -math.inf), ox.vector([length]), outputs=2)
    return order, best > -math.inf


@onnx_rule("CombinedNonMaxSuppression")
def suppress_combined(
    boxes: Value,
    scores: Value,
    class_limit: Value,
    total_limit: Value,
    *thresholds: Value,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Value]:
    (length,) = ox.elements_of(total_limit)
    if pad_per_class:
        length = ox.lesser_of(length, ox.elements_of(class_limit)[0] * scores.size(2))
    images, *columns = _detections(boxes, scores, class_limit, *thresholds)
    order, is_real = _best_of_each_image(images, columns[1], scores.size(0), length)
    rows = ox.select(is_real, order, -1)  # The last row is one of zeros.
    kept_boxes, *others = (op.Gather(ox.pad(x, [(0, 1), (0, 0)][: x.rank]), rows) for x in columns)
    counts = ox.reduce("Sum", ox.cast(is_real, DType.INT32), [1])
    return [op.Clip(kept_boxes, 0, 1) if clip_boxes else kept_boxes, *others, counts]
