"""CropAndResize, which samples boxes of images, and its gradients. Coordinates are float32."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.ops.kernel_support.halfway import round_half_away
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.operands import require_in_range, sizes, vector, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import REALS
from tfg_dialect.semantics.ops.shape_support.dims import Dim, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


class _Samples(NamedTuple):
    """Where the pixels of the crops lie in their images. The fields broadcast to (box, row, column)."""

    image: Array
    y: Array
    x: Array
    height: int
    width: int

    @property
    def is_outside(self) -> Array:
        return (self.y < 0) | (self.y > self.height - 1) | (self.x < 0) | (self.x > self.width - 1)

    @property
    def fractions(self) -> tuple[Array, Array]:
        """How far each lies below and to the right of a pixel, with an axis for the channels."""
        return (self.y - np.floor(self.y))[..., None], (self.x - np.floor(self.x))[..., None]

    def pixels(
        self, round_y: Callable[[Array], Array], round_x: Callable[[Array], Array]
    ) -> tuple[Array, ...]:
        rows, columns = round_y(self.y).astype(np.intp), round_x(self.x).astype(np.intp)
        return self.image, np.clip(rows, 0, self.height - 1), np.clip(columns, 0, self.width - 1)

    def corners(self) -> list[tuple[Array, ...]]:
        """The indices of the pixels at the top left, the top right, the bottom left and the bottom right."""
        return [self.pixels(*roundings) for roundings in itertools.product((np.floor, np.ceil), repeat=2)]


def _coordinates(start: Array, end: Array, count: int, length: int) -> Array:
    """A row for each box. Its edges are fractions of the image, and a single sample lies in its middle."""
    if count == 1:
        return ((start + end) * 0.5 * (length - 1))[:, None]
    steps = (end - start) * (length - 1) / (count - 1)
    return (start * (length - 1))[:, None] + np.arange(count, dtype=np.float32) * steps[:, None]


def _samples(shape: Sequence[int], boxes: Array, box_indices: Array, size: Sequence[int]) -> _Samples:
    require(len(shape) == 4 and 0 not in shape[1:3], f"cannot crop shape {tuple(shape)}")
    require(len(size) == 2 and min(size) > 0, "the size must be two positive numbers")
    if not boxes.size and not box_indices.size:
        boxes, box_indices = boxes.reshape(0, 4), box_indices.reshape(0)
    require(
        box_indices.ndim == 1 and boxes.shape == (len(box_indices), 4),
        f"boxes {boxes.shape} do not fit indices {box_indices.shape}",
    )
    require(np.isfinite(boxes).all(), "a box is not finite")
    require_in_range(box_indices, shape[0])
    limit_elements((len(boxes) or 1, *size))
    y = _coordinates(boxes[:, 0], boxes[:, 2], size[0], shape[1])
    x = _coordinates(boxes[:, 1], boxes[:, 3], size[1], shape[2])
    return _Samples(box_indices[:, None, None], y[:, :, None], x[:, None, :], shape[1], shape[2])


def _lerp(start: Array, end: Array, fraction: Array) -> Array:
    return start + (end - start) * fraction


def crop_and_resize(
    images: Array, boxes: Array, box_indices: Array, size: Array, *, method: str, extrapolation_value: float
) -> Array:
    samples = _samples(images.shape, boxes, box_indices, vector(size))
    if method == "nearest":
        crops = images[samples.pixels(round_half_away, round_half_away)].astype(np.float32)
    else:
        corners = [images[index].astype(np.float32, copy=False) for index in samples.corners()]
        down, across = samples.fractions
        top, bottom = _lerp(corners[0], corners[1], across), _lerp(corners[2], corners[3], across)
        crops = flush_subnormals(_lerp(top, bottom, down))
    crops[samples.is_outside] = extrapolation_value
    return crops


def _box_count(boxes: TensorInfo, box_indices: TensorInfo) -> Dim:
    """If there is no box, TensorFlow takes empty operands of any shape."""
    if boxes.shape and len(boxes.shape) == 2 and boxes.shape[1] == 4:
        return merge_dims(boxes.shape[0], box_indices.size)
    return merge_dims(box_indices.size)


def crop_and_resize_shape(
    images: TensorInfo, boxes: TensorInfo, box_indices: TensorInfo, size: TensorInfo
) -> SymbolicShape:
    return (_box_count(boxes, box_indices), *TensorInfo(size.as_shape()).dims(2), images.dims(4)[3])


def crop_and_resize_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    images, boxes, indices, _ = node.inputs
    by_images = g.CropAndResizeGradImage(
        dy, boxes, indices, g.Shape(images), T=dtype_of(images), method=node.attr("method")
    )
    return [by_images, g.CropAndResizeGradBoxes(dy, images, boxes, indices), None, None]


define(
    "CropAndResize",
    kernel=crop_and_resize,
    types=REALS,
    sized_by_values=True,
    shape=crop_and_resize_shape,
    gradient=crop_and_resize_gradient,
)


def _inside_only(dy: Array, shape: Sequence[int], boxes: Array, box_indices: Array) -> tuple[_Samples, Array]:
    samples = _samples(shape, boxes, box_indices, dy.shape[1:3])
    require(
        dy.ndim == 4 and dy.shape[::3] == (len(samples.image), shape[3]),
        f"the gradient's shape {dy.shape} does not match the boxes and the image",
    )
    return samples, np.where(samples.is_outside[..., None], 0, dy)


def gradient_by_images(
    dy: Array, boxes: Array, box_indices: Array, shape: Array, *, T: DType, method: str
) -> Array:
    samples, dy = _inside_only(dy, sizes(shape), boxes, box_indices)
    result = zeros(sizes(shape), dy.dtype)
    if method == "nearest":
        np.add.at(result, samples.pixels(round_half_away, round_half_away), dy)
    else:
        down, across = samples.fractions
        weights = itertools.product((1 - down, down), (1 - across, across))
        for index, (vertical, horizontal) in zip(samples.corners(), weights, strict=True):
            np.add.at(result, index, dy * vertical * horizontal)
    return result.astype(T.numpy)


def gradient_by_images_shape(
    dy: TensorInfo, boxes: TensorInfo, indices: TensorInfo, shape: TensorInfo
) -> SymbolicShape:
    return TensorInfo(shape.as_shape()).dims(4)


define("CropAndResizeGradImage", kernel=gradient_by_images, shape=gradient_by_images_shape)


def _by_edges(by_coordinate: Array, length: int) -> tuple[Array, Array]:
    """From the gradients of the coordinates along one axis, those of the box's two edges."""
    count = by_coordinate.shape[1]
    progress = np.linspace(0, 1, count) if count > 1 else np.array([0.5])
    return by_coordinate @ (1 - progress) * (length - 1), by_coordinate @ progress * (length - 1)


def gradient_by_boxes(dy: Array, images: Array, boxes: Array, box_indices: Array) -> Array:
    samples, dy = _inside_only(dy, images.shape, boxes, box_indices)
    top_left, top_right, bottom_left, bottom_right = (
        images[at].astype(np.float32) for at in samples.corners()
    )
    down, across = samples.fractions
    by_y = dy * _lerp(bottom_left - top_left, bottom_right - top_right, across)
    by_x = dy * _lerp(top_right - top_left, bottom_right - bottom_left, down)
    top, bottom = _by_edges(by_y.sum((2, 3)), samples.height)
    left, right = _by_edges(by_x.sum((1, 3)), samples.width)
    return np.stack([top, left, bottom, right], 1).astype(np.float32)


def gradient_by_boxes_shape(
    dy: TensorInfo, images: TensorInfo, boxes: TensorInfo, indices: TensorInfo
) -> SymbolicShape:
    return _box_count(boxes, indices), 4


define("CropAndResizeGradBoxes", kernel=gradient_by_boxes, shape=gradient_by_boxes_shape)
