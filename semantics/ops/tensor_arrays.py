"""TensorArrays: the mutable arrays of TensorFlow 1 loops."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, fits
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.arithmetic import add
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements, limit_items
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, scalar, sizes, vector
from tfg_dialect.semantics.ops.kernel_support.values import Resource, SessionState
from tfg_dialect.semantics.ops.list_joining import concatenate_items, split_items
from tfg_dialect.semantics.ops.shape_support.common_rules import (
    item_shape,
    no_outputs,
    one_item,
    one_scalar,
    stacked_shape,
)
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import SCALAR, Handle, TensorInfo
from tfg_dialect.semantics.ops.tensor_lists import merge_element_shapes, zero_item

__all__: list[str] = []


@dataclass(eq=False)
class TensorArray(Resource):
    dtype: DType
    element_shape: Shape
    size: int
    grows: bool = False
    clears: bool = False
    identical_shapes: bool = False
    accumulates: bool = False
    items: dict[int, Array] = field(default_factory=dict)
    shapes: dict[int, tuple[int, ...]] = field(default_factory=dict)
    was_read: set[int] = field(default_factory=set)
    gradients: dict[str, TensorArray] = field(default_factory=dict)

    def write(self, index: int, item: Array) -> None:
        if self.grows:
            self.size = max(self.size, index + 1)
        require(0 <= index < self.size, f"index {index} is not in [0, {self.size})")
        require(item.dtype == self.dtype.numpy, f"the array holds {self.dtype}, not {item.dtype}")
        require(
            fits(item.shape, self.element_shape),
            f"shape {item.shape} does not match the element shape {self.element_shape}",
        )
        require(index not in self.was_read, f"item {index} was already read")
        if self.identical_shapes:
            self.element_shape = item.shape
        if index in self.items:
            require(self.accumulates, f"item {index} was already written")
            require_same_shape(self.items[index], item)
            item = add(self.items[index], item)
        self.items[index], self.shapes[index] = item, item.shape

    def read(self, index: int, dtype: DType) -> Array:
        require(dtype is self.dtype, f"the array holds {self.dtype}, not {dtype}")
        require(0 <= index < self.size, f"index {index} is not in [0, {self.size})")
        require(not (self.clears and index in self.was_read), f"item {index} was cleared when it was read")
        self.was_read.add(index)
        if index not in self.items:
            return zero_item(self.shapes.get(index, self.element_shape), dtype)
        return self.items.pop(index) if self.clears else self.items[index]


def create(
    size: Array,
    *,
    state: SessionState,
    dtype: DType,
    element_shape: Shape = None,
    dynamic_size: bool = False,
    clear_after_read: bool = True,
    identical_element_shapes: bool = False,
) -> tuple[TensorArray, Array]:
    """Every run makes a new array. Asking for `state` keeps it from being run outside a session."""
    require(scalar(size) >= 0, "the size is negative")
    array = TensorArray(
        dtype, element_shape, scalar(size), dynamic_size, clear_after_read, identical_element_shapes
    )
    return array, np.zeros((), np.float32)


def create_shape(size: TensorInfo, *, dtype: DType, element_shape: PartialShape = None) -> list[TensorInfo]:
    """TensorFlow types the handle of a TensorArray or a stack as a pair, and so does this."""
    return [TensorInfo((2,), handle=Handle(dtype, element_shape)), SCALAR]


define("TensorArrayV3", kernel=create, exact=True, shape=create_shape)


def create_without_flow(
    size: Array,
    *,
    state: SessionState,
    dtype: DType,
    element_shape: Shape = None,
    dynamic_size: bool = False,
    clear_after_read: bool = True,
) -> TensorArray:
    require(scalar(size) >= 0, "the size is negative")
    return TensorArray(dtype, element_shape, scalar(size), dynamic_size, clear_after_read)


def create_without_flow_shape(
    size: TensorInfo, *, dtype: DType, element_shape: PartialShape = None
) -> TensorInfo:
    return create_shape(size, dtype=dtype, element_shape=element_shape)[0]


define("TensorArrayV2", kernel=create_without_flow, exact=True, shape=create_without_flow_shape)


def gradient(array: TensorArray, flow: Array, *, source: str) -> tuple[TensorArray, Array]:
    array.grows = False
    if source not in array.gradients:
        array.gradients[source] = TensorArray(
            array.dtype,
            array.element_shape,
            array.size,
            clears=True,
            accumulates=True,
            shapes=dict(array.shapes),
        )
    return array.gradients[source], flow


def gradient_shape(array: TensorInfo, flow: TensorInfo) -> list[TensorInfo]:
    return [TensorInfo((2,), handle=array.handle), SCALAR]


define("TensorArrayGradV3", kernel=gradient, exact=True, takes_handles=True, shape=gradient_shape)


def gradient_without_flow(array: TensorArray, flow: Array, *, source: str) -> TensorArray:
    return gradient(array, flow, source=source)[0]


def gradient_without_flow_shape(array: TensorInfo, flow: TensorInfo) -> TensorInfo:
    return gradient_shape(array, flow)[0]


define(
    "TensorArrayGradV2",
    kernel=gradient_without_flow,
    exact=True,
    takes_handles=True,
    shape=gradient_without_flow_shape,
)


def batched_gradient(
    array: TensorArray, flow: Array, batch: Array, *, source: str
) -> tuple[TensorArray, Array]:
    """Each item has the axes of `batch` before its own."""
    is_new, leading = source not in array.gradients, sizes(batch)
    items, _ = gradient(array, flow, source=source)
    if is_new:
        items.element_shape = None if items.element_shape is None else leading + items.element_shape
        items.shapes = {index: leading + shape for index, shape in items.shapes.items()}
    return items, flow


def batched_gradient_shape(array: TensorInfo, flow: TensorInfo, batch: TensorInfo) -> list[TensorInfo]:
    leading, item = TensorInfo(batch.as_shape()).static_shape, item_shape(array)
    shape = None if leading is None or item is None else leading + item
    return [TensorInfo((2,), handle=array.handle and replace(array.handle, shape=shape)), SCALAR]


define(
    "TensorArrayGradWithShape",
    kernel=batched_gradient,
    exact=True,
    takes_handles=True,
    shape=batched_gradient_shape,
)


def write(array: TensorArray, index: Array, item: Array, flow: Array) -> Array:
    array.write(scalar(index), item)
    return flow


define(
    "TensorArrayWriteV3", "TensorArrayWriteV2", kernel=write, exact=True, takes_handles=True, shape=one_scalar
)


def read(array: TensorArray, index: Array, flow: Array, *, dtype: DType) -> Array:
    return array.read(scalar(index), dtype)


define("TensorArrayReadV3", "TensorArrayReadV2", kernel=read, exact=True, takes_handles=True, shape=one_item)


def scatter(array: TensorArray, indices: Array, x: Array, flow: Array) -> Array:
    require(x.shape[:1] == indices.shape, f"indices {indices.shape} do not fit {x.shape}")
    limit_items(indices.size)
    for row, index in enumerate(vector(indices)):
        array.write(index, x[row, ...])
    return flow


define(
    "TensorArrayScatterV3",
    "TensorArrayScatterV2",
    kernel=scatter,
    exact=True,
    takes_handles=True,
    shape=one_scalar,
)


def gather(
    array: TensorArray, indices: Array, flow: Array, *, dtype: DType, element_shape: Shape = None
) -> Array:
    array.element_shape = merge_element_shapes(array.element_shape, element_shape)
    limit_items(indices.size)
    items = []
    for index in vector(indices):
        items.append(array.read(index, dtype))
        limit_elements((indices.size, *items[-1].shape))
    return np.stack(items) if items else zero_item(element_shape, dtype)[None][:0]


def gather_shape(
    array: TensorInfo, indices: TensorInfo, flow: TensorInfo, *, element_shape: PartialShape = None
) -> PartialShape:
    return stacked_shape(indices.dims(1)[0], item_shape(array, element_shape))


define(
    "TensorArrayGatherV3",
    "TensorArrayGatherV2",
    kernel=gather,
    exact=True,
    takes_handles=True,
    shape=gather_shape,
)


def concat(
    array: TensorArray, flow: Array, *, dtype: DType, element_shape_except0: Shape = None
) -> tuple[Array, Array]:
    limit_items(array.size)
    items = [array.read(index, dtype) for index in range(array.size)]
    return concatenate_items(items, None if items else element_shape_except0, dtype)


def concat_shape(array: TensorInfo, flow: TensorInfo) -> list[PartialShape]:
    return [None, (None,)]


define(
    "TensorArrayConcatV3",
    "TensorArrayConcatV2",
    kernel=concat,
    exact=True,
    takes_handles=True,
    shape=concat_shape,
)


def split(array: TensorArray, x: Array, lengths: Array, flow: Array) -> Array:
    items = split_items(x, lengths)
    require(
        len(items) == array.size or (array.grows and len(items) > array.size),
        f"the number of values does not match the array's size of {array.size}",
    )
    for index, item in enumerate(items):
        array.write(index, item)
    return flow


define(
    "TensorArraySplitV3", "TensorArraySplitV2", kernel=split, exact=True, takes_handles=True, shape=one_scalar
)


def size(array: TensorArray, flow: Array) -> Array:
    return np.array(array.size, np.int32)


define(
    "TensorArraySizeV3", "TensorArraySizeV2", kernel=size, exact=True, takes_handles=True, shape=one_scalar
)


def close(array: TensorArray) -> None:
    array.items.clear()


define(
    "TensorArrayCloseV3", "TensorArrayCloseV2", kernel=close, exact=True, takes_handles=True, shape=no_outputs
)
