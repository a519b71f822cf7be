"""Shape rules that ops of many families share."""

from __future__ import annotations

from tfg_dialect.semantics.ops.shape_support.dims import (
    Element,
    PartialShape,
    Symbol,
    SymbolicShape,
    broadcast,
    merge_shapes,
)
from tfg_dialect.semantics.ops.shape_support.lattice import merge_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = [
    "all_alike",
    "as_declared",
    "broadcasting",
    "given_by_first_input",
    "item_shape",
    "like_first_input",
    "like_image",
    "no_outputs",
    "one_item",
    "one_scalar",
    "shapes_as_values",
    "stacked_shape",
]


def like_first_input(x: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return x.shape


def all_alike(*inputs: TensorInfo) -> SymbolicShape:
    return merge_shapes(*(x.shape for x in inputs))


def broadcasting(*inputs: TensorInfo) -> SymbolicShape:
    return broadcast(*(x.shape for x in inputs))


def given_by_first_input(shape: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return shape.as_shape()


def as_declared(*_: TensorInfo, shape: PartialShape = None) -> PartialShape:
    """A default says nothing of what may be fed."""
    return shape


def one_scalar(*_: TensorInfo) -> SymbolicShape:
    return ()


def no_outputs(*_: TensorInfo) -> list[SymbolicShape]:
    return []


def like_image(x: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    return x.dims(4)


def shapes_as_values(*inputs: TensorInfo) -> list[TensorInfo]:
    return [TensorInfo((Symbol(),)) if x.shape is None else TensorInfo.of_elements(x.shape) for x in inputs]


def item_shape(container: TensorInfo, hint: PartialShape = None) -> PartialShape:
    return merge_partial(container.handle.shape if container.handle else None, hint)


def stacked_shape(length: Element, item: PartialShape) -> PartialShape:
    return None if item is None else (length, *item)


def one_item(container: TensorInfo, *_: TensorInfo) -> PartialShape:
    return item_shape(container)
