"""Non-maximum suppression, which picks the best of overlapping bounding boxes."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals, widen
from tfg_dialect.semantics.ops.kernel_support.operands import scalar, zeros
from tfg_dialect.semantics.ops.kernel_support.suppression import box_overlaps, suppress, suppress_softly
from tfg_dialect.semantics.ops.kernel_support.type_sets import lowest, type_set
from tfg_dialect.semantics.ops.shape_support.dims import (
    PartialShape,
    Symbol,
    SymbolicShape,
    merge_dims,
    product,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


_BOX_TYPES = type_set("float16 float32")


def _threshold(value: Array, dtype: np.dtype[Any]) -> Array:
    require(value.ndim == 0, f"a threshold must be a scalar, not of shape {value.shape}")
    return flush_subnormals(value.astype(dtype))


def _overlap_threshold(value: Array, dtype: np.dtype[Any]) -> Array:
    threshold = _threshold(value, dtype)
    require(0 <= threshold <= 1, "iou_threshold must be in [0, 1]")
    return threshold


def suppress_v3(boxes: Array, scores: Array, limit: Array, most_overlap: Array, least_score: Array) -> Array:
    thresholds = _overlap_threshold(most_overlap, boxes.dtype), _threshold(least_score, boxes.dtype)
    return suppress(box_overlaps(boxes, scores), scores, scalar(limit), *thresholds)


def suppress_v2(boxes: Array, scores: Array, limit: Array, most_overlap: Array) -> Array:
    return suppress_v3(boxes, scores, limit, most_overlap, np.array(lowest(boxes.dtype)))


def suppress_v1(boxes: Array, scores: Array, limit: Array, *, iou_threshold: float) -> Array:
    return suppress_v2(boxes, scores, limit, np.array(iou_threshold))


def suppress_with_overlaps(
    overlaps: Array, scores: Array, limit: Array, most_overlap: Array, least_score: Array
) -> Array:
    require(
        scores.ndim == 1 and overlaps.shape == scores.shape * 2,
        f"overlaps {overlaps.shape} do not fit scores {scores.shape}",
    )
    table, threshold = widen(overlaps), _threshold(most_overlap, overlaps.dtype)
    if np.isnan(threshold):
        raise Unsupported("the threshold is NaN")
    return suppress(
        lambda i, j: table[i, j], scores, scalar(limit), threshold, _threshold(least_score, scores.dtype)
    )


def some_indices(*_: TensorInfo) -> PartialShape:
    return (None,)


define("NonMaxSuppression", kernel=suppress_v1, types=_BOX_TYPES, shape=some_indices)
define("NonMaxSuppressionV2", kernel=suppress_v2, types=_BOX_TYPES, shape=some_indices)
define("NonMaxSuppressionV3", kernel=suppress_v3, types=_BOX_TYPES, shape=some_indices)
define("NonMaxSuppressionWithOverlaps", kernel=suppress_with_overlaps, types=_BOX_TYPES, shape=some_indices)


def _padded(rows: Array, length: int) -> Array:
    result = zeros((length, *rows.shape[1:]), rows.dtype)
    result[: len(rows)] = rows
    return result


def suppress_v4(
    boxes: Array,
    scores: Array,
    limit: Array,
    most_overlap: Array,
    least_score: Array,
    *,
    pad_to_max_output_size: bool,
) -> list[Array]:
    chosen = suppress_v3(boxes, scores, limit, most_overlap, least_score)
    return [
        _padded(chosen, scalar(limit)) if pad_to_max_output_size else chosen,
        np.array(len(chosen), np.int32),
    ]


def suppress_v4_shape(
    boxes: TensorInfo, scores: TensorInfo, limit: TensorInfo, *_: TensorInfo, pad_to_max_output_size: bool
) -> list[SymbolicShape]:
    return [(limit.as_size() if pad_to_max_output_size else Symbol(),), ()]


define("NonMaxSuppressionV4", kernel=suppress_v4, types=_BOX_TYPES, shape=suppress_v4_shape)


def suppress_v5(
    boxes: Array,
    scores: Array,
    limit: Array,
    most_overlap: Array,
    least_score: Array,
    sigma: Array,
    *,
    pad_to_max_output_size: bool,
) -> list[Array]:
    require(scalar(sigma) >= 0, "soft_nms_sigma is negative")
    if widen(sigma) > 0:
        _overlap_threshold(most_overlap, boxes.dtype)
        chosen, chosen_scores = suppress_softly(
            box_overlaps(boxes, scores), scores, scalar(limit), _threshold(least_score, boxes.dtype), sigma
        )
    else:
        chosen = suppress_v3(boxes, scores, limit, most_overlap, least_score)
        chosen_scores = scores[chosen]
    length = scalar(limit) if pad_to_max_output_size else len(chosen)
    return [_padded(chosen, length), _padded(chosen_scores, length), np.array(len(chosen), np.int32)]


def suppress_v5_shape(*inputs: TensorInfo, pad_to_max_output_size: bool) -> list[SymbolicShape]:
    chosen, count = suppress_v4_shape(*inputs, pad_to_max_output_size=pad_to_max_output_size)
    return [chosen, chosen, count]


define("NonMaxSuppressionV5", kernel=suppress_v5, types=_BOX_TYPES, shape=suppress_v5_shape)


def _detections(
    boxes: Array, scores: Array, limit: int, most_overlap: Array, least_score: Array
) -> tuple[Array, Array]:
    """The rows and the classes of what is left of one image when each class is suppressed alone, the best first."""
    is_chosen = np.zeros(scores.shape, bool)
    for label in np.flatnonzero((scores > least_score).any(0)):
        overlaps = box_overlaps(boxes[:, label], scores[:, label])
        is_chosen[suppress(overlaps, scores[:, label], limit, most_overlap, least_score), label] = True
    labels, rows = np.nonzero(is_chosen.T)
    order = np.argsort(-scores[rows, labels], kind="stable")
    return rows[order], labels[order]


def suppress_combined(
    boxes: Array,
    scores: Array,
    class_limit: Array,
    total_limit: Array,
    most_overlap: Array,
    least_score: Array,
    *,
    pad_per_class: bool,
    clip_boxes: bool,
) -> list[Array]:
    require(
        scores.ndim == 3 and boxes.shape in ((*scores.shape, 4), (*scores.shape[:2], 1, 4)),
        f"boxes {boxes.shape} do not fit scores {scores.shape}",
    )
    per_class, length = scalar(class_limit), scalar(total_limit)
    require(per_class > 0 and length > 0, "the numbers of boxes to keep must be positive")
    if pad_per_class:
        length = min(length, per_class * scores.shape[2])
    thresholds = _overlap_threshold(most_overlap, boxes.dtype), _threshold(least_score, boxes.dtype)
    boxes = np.broadcast_to(boxes, (*scores.shape, 4))
    kept_boxes = zeros((len(boxes), length, 4), boxes.dtype)
    kept_scores, kept_labels = np.zeros((2, len(boxes), length), boxes.dtype)
    counts = np.zeros(len(boxes), np.int32)
    for image in range(len(boxes) if scores.size else 0):
        rows, labels = (x[:length] for x in _detections(boxes[image], scores[image], per_class, *thresholds))
        counts[image] = count = len(rows)
        kept_boxes[image, :count] = boxes[image, rows, labels]
        kept_scores[image, :count] = scores[image, rows, labels]
        kept_labels[image, :count] = labels
    return [np.clip(kept_boxes, 0, 1) if clip_boxes else kept_boxes, kept_scores, kept_labels, counts]


def suppress_combined_shape(
    boxes: TensorInfo,
    scores: TensorInfo,
    class_limit: TensorInfo,
    total_limit: TensorInfo,
    *_: TensorInfo,
    pad_per_class: bool,
) -> list[SymbolicShape]:
    batch, length = merge_dims(boxes.dims(4)[0], scores.dims(3)[0]), total_limit.as_size()
    if pad_per_class:
        most = product([class_limit.as_size(), scores.dims(3)[2]])
        length = min(length, most) if isinstance(length, int) and isinstance(most, int) else Symbol()
    return [(batch, length, 4), (batch, length), (batch, length), (batch,)]


define("CombinedNonMaxSuppression", kernel=suppress_combined, types=_BOX_TYPES, shape=suppress_combined_shape)
