"""Reductions, segment sums, searches and losses."""

from __future__ import annotations

from dataclasses import replace

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.geometry.axes import channel_axis, distinct_axes
from tfg_dialect.semantics.shapes.dims import (
    PartialShape,
    Shape,
    broadcast,
    merge_dims,
    merge_shapes,
    product,
    unknown_dims,
)
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.shape_values import SIZE_TYPES, held_by
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__: list[str] = []


@shape_rule("Sum", "Mean", "Max", "Min", "All", "Any", "ArgMax", "ArgMin")
def reduction(x: TensorInfo, axes: TensorInfo, *, keep_dims: bool = False) -> PartialShape:
    if x.shape is None:
        return None
    rank = len(x.shape)
    if axes.integers is not None:
        dropped = distinct_axes(axes.integers, rank)
        return tuple(1 if i in dropped else d for i, d in enumerate(x.shape) if keep_dims or i not in dropped)
    if keep_dims:
        return tuple(1 if dim == 1 else None for dim in x.shape)
    return None if axes.size is None else unknown_dims(rank - axes.size)


@shape_rule("Prod")
def prod(x: TensorInfo, axes: TensorInfo, *, T: DType = DType.INVALID, keep_dims: bool = False) -> TensorInfo:
    result = TensorInfo.of_shape(reduction(x, axes, keep_dims=keep_dims))
    if result.size != 1 or x.elements is None or None in x.elements or T not in SIZE_TYPES:
        return result
    return replace(result, elements=(held_by(T, product(x.elements)),))


@shape_rule("BiasAddGrad")
def bias_add_grad(x: TensorInfo, *, data_format: str = "NHWC") -> PartialShape:
    return (None if x.shape is None else x.shape[channel_axis(data_format, len(x.shape))],)


@shape_rule("SegmentSum")
def segment_sum(x: TensorInfo, ids: TensorInfo) -> PartialShape:
    count = None if ids.integers is None else max(ids.integers, default=-1) + 1
    return None if x.shape is None else (count, *x.shape[1:])


@shape_rule("UnsortedSegmentSum")
def unsorted_segment_sum(x: TensorInfo, ids: TensorInfo, count: TensorInfo) -> Shape:
    return None if x.shape is None or ids.rank is None else (count.as_size(), *x.shape[ids.rank :])


@shape_rule("TopKV2")
def top_k(x: TensorInfo, k: TensorInfo) -> list[Shape]:
    return [None if x.shape is None else (*x.shape[:-1], k.as_size())] * 2


@shape_rule("InTopKV2")
def in_top_k(predictions: TensorInfo, targets: TensorInfo, k: TensorInfo) -> Shape:
    return merge_shapes(predictions.dims(2)[:1], targets.shape)


@shape_rule("Where")
def where(x: TensorInfo) -> PartialShape:
    return (None, x.rank)


@shape_rule("Unique")
def unique(x: TensorInfo) -> list[PartialShape]:
    return [(None,), x.dims(1)]


@shape_rule("ListDiff")
def list_diff(x: TensorInfo, y: TensorInfo) -> list[Shape]:
    return [unknown_dims(1)] * 2


@shape_rule("SoftmaxCrossEntropyWithLogits")
def cross_entropy(logits: TensorInfo, labels: TensorInfo) -> list[Shape]:
    shape = TensorInfo(
        broadcast(*(unknown_dims(2) if x.shape is None else x.shape for x in (logits, labels)))
    ).dims(2)
    return [shape[:1], shape]


@shape_rule("SparseSoftmaxCrossEntropyWithLogits")
def sparse_cross_entropy(logits: TensorInfo, labels: TensorInfo) -> list[Shape]:
    rows, classes = logits.dims(2)
    rows = merge_dims(rows, *labels.dims(1))
    return [(rows,), (rows, classes)]


@shape_rule("L2Loss")
def l2_loss(x: TensorInfo) -> Shape:
    return ()
