"""Ops whose shape comes from an attribute or from the value of an input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfg_dialect.semantics.geometry.axes import positive_axis
from tfg_dialect.semantics.geometry.ranges import range_length
from tfg_dialect.semantics.shapes.dims import PartialShape, Shape, merge_shapes
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__: list[str] = []


@shape_rule("Const")
def const(*, value: np.ndarray[Any, Any]) -> TensorInfo:
    return TensorInfo.of_constant(value)


@shape_rule("Placeholder", "PlaceholderWithDefault", "VariableV2")
def declared(*_: TensorInfo, shape: PartialShape = None) -> PartialShape:
    """A default says nothing of what may be fed."""
    return shape


@shape_rule("Variable")
def legacy_variable(*, shape: PartialShape) -> PartialShape:
    """This op writes an unknown shape as a scalar one."""
    return shape or None


@shape_rule("IteratorGetNext", "IteratorGetNextSync")
def next_element(iterator: TensorInfo, *, output_shapes: Sequence[PartialShape]) -> list[PartialShape]:
    return list(output_shapes)


@shape_rule(
    "RandomUniform",
    "RandomUniformInt",
    "RandomStandardNormal",
    "TruncatedNormal",
    "StatelessRandomUniform",
    "StatelessRandomNormal",
    "StatelessRandomUniformV2",
    "StatelessRandomNormalV2",
    "StatelessTruncatedNormalV2",
    "StridedSliceGrad",
)
def shape_from_first_input(shape: TensorInfo, *_: TensorInfo) -> Shape:
    return shape.as_shape()


@shape_rule("SparseToDense")
def sparse_to_dense(indices: TensorInfo, shape: TensorInfo, *_: TensorInfo) -> Shape:
    return shape.as_shape()


@shape_rule("BroadcastTo")
def broadcast_to(x: TensorInfo, shape: TensorInfo) -> Shape:
    target = shape.as_shape()
    if target is None or x.static_shape is None:
        return target
    fixed = tuple(None if dim == 1 else dim for dim in x.static_shape)
    return merge_shapes(target, (None,) * (len(target) - len(fixed)) + fixed)


@shape_rule("ScatterNd")
def scatter_nd(indices: TensorInfo, updates: TensorInfo, shape: TensorInfo) -> Shape:
    return shape.as_shape()


@shape_rule("Fill")
def fill(dims: TensorInfo, value: TensorInfo) -> TensorInfo:
    result = TensorInfo(dims.as_shape())
    slots = result.flat()
    return replace(result, elements=value.elements[:1] * len(slots)) if slots and value.elements else result


@shape_rule("Range")
def range_of(start: TensorInfo, limit: TensorInfo, delta: TensorInfo) -> TensorInfo | PartialShape:
    first, last, step = start.integer, limit.integer, delta.integer
    if first is not None and last is not None and step is not None:
        result = TensorInfo((range_length(first, last, step),))
        return replace(result, elements=tuple(range(first, last, step))) if result.flat() else result
    if (first, step) == (0, 1):
        return (limit.as_size(),)
    constants = [x.constant.reshape(()) for x in (start, limit, delta) if x.constant is not None]
    return (range_length(*constants) if len(constants) == 3 else None,)


@shape_rule("LinSpace")
def lin_space(start: TensorInfo, stop: TensorInfo, num: TensorInfo) -> Shape:
    return (num.as_size(),)


@shape_rule("OneHot")
def one_hot(indices: TensorInfo, depth: TensorInfo, *_: TensorInfo, axis: int = -1) -> Shape:
    if indices.shape is None:
        return None
    at = positive_axis(axis, len(indices.shape) + 1)
    return (*indices.shape[:at], depth.as_size(), *indices.shape[at:])
