"""Tensor lists, TensorArrays and stacks. A handle holds the element shape that its container enforces."""

from __future__ import annotations

from dataclasses import replace

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.shapes.dims import Element, PartialShape, Shape, merge_dims
from tfg_dialect.semantics.shapes.lattice import merge_partial
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import SCALAR, Handle, TensorInfo

__all__: list[str] = []


def _declared(element_shape: TensorInfo) -> PartialShape:
    """A scalar stands for an unknown rank, and -1 for any size."""
    flat = element_shape.flat() if element_shape.rank == 1 else None
    return None if flat is None else tuple(None if size == -1 else size for size in flat)


def _new_list(
    dtype: DType, element_shape: TensorInfo, length: Element, rows: PartialShape = None
) -> TensorInfo:
    declared = _declared(element_shape)
    rank = None if declared is None else len(declared)
    return TensorInfo((), handle=Handle(dtype, merge_partial(declared, rows), length, rank))


def _item_shape(container: TensorInfo, hint: PartialShape = None) -> PartialShape:
    return merge_partial(container.handle.shape if container.handle else None, hint)


def _stacked(length: Element, item: PartialShape) -> PartialShape:
    return None if item is None else (length, *item)


def _length(items: TensorInfo) -> Element:
    return items.handle.length if items.handle else None


def _with_length(items: TensorInfo, length: Element) -> TensorInfo:
    return TensorInfo((), handle=items.handle and replace(items.handle, length=length))


@shape_rule("EmptyTensorList")
def empty(element_shape: TensorInfo, capacity: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    return _new_list(element_dtype, element_shape, 0)


@shape_rule("TensorListReserve")
def reserve(element_shape: TensorInfo, length: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    return _new_list(element_dtype, element_shape, length.as_size())


@shape_rule("TensorListFromTensor")
def from_tensor(x: TensorInfo, element_shape: TensorInfo, *, element_dtype: DType) -> TensorInfo:
    """Like TensorFlow, this takes the known sizes of the rows to hold for later items too."""
    rows = None if x.static_shape is None else x.static_shape[1:]
    return _new_list(element_dtype, element_shape, x.shape[0] if x.shape else None, rows)


@shape_rule("TensorListScatterV2")
def scatter(
    x: TensorInfo, indices: TensorInfo, element_shape: TensorInfo, length: TensorInfo, *, element_dtype: DType
) -> TensorInfo:
    return _new_list(element_dtype, element_shape, None)


@shape_rule("TensorListPushBack", "TensorListScatterIntoExistingList")
def grow(items: TensorInfo, *_: TensorInfo) -> TensorInfo:
    return _with_length(items, None)


@shape_rule("TensorListResize")
def resize(items: TensorInfo, length: TensorInfo) -> TensorInfo:
    return _with_length(items, length.as_size())


@shape_rule("TensorListSetItem")
def set_item(
    items: TensorInfo, index: TensorInfo, item: TensorInfo, *, resize_if_index_out_of_bounds: bool = False
) -> TensorInfo:
    return _with_length(items, None if resize_if_index_out_of_bounds else _length(items))


@shape_rule("TensorListPopBack")
def pop_back(items: TensorInfo, hint: TensorInfo) -> list[TensorInfo | PartialShape]:
    return [_with_length(items, None), _item_shape(items, _declared(hint))]


@shape_rule("TensorListGetItem")
def get_item(items: TensorInfo, index: TensorInfo, hint: TensorInfo) -> PartialShape:
    return _item_shape(items, _declared(hint))


@shape_rule("TensorListStack")
def stack(items: TensorInfo, hint: TensorInfo, *, num_elements: int = -1) -> PartialShape:
    length = merge_dims(_length(items), None if num_elements == -1 else num_elements)
    return _stacked(length, _item_shape(items, _declared(hint)))


@shape_rule("TensorListGather")
def gather(items: TensorInfo, indices: TensorInfo, hint: TensorInfo) -> PartialShape:
    return _stacked(indices.dims(1)[0], _item_shape(items, _declared(hint)))


@shape_rule("TensorListLength")
def length(items: TensorInfo) -> TensorInfo:
    return TensorInfo.of_elements(_length(items))


@shape_rule("TensorListElementShape")
def element_shape(items: TensorInfo) -> Shape:
    """A list made with an element shape of unknown rank answers with a scalar."""
    rank = items.handle.declared_rank if items.handle else None
    return None if rank is None else (rank,)


@shape_rule("TensorArrayV3")
def tensor_array(size: TensorInfo, *, dtype: DType, element_shape: PartialShape = None) -> list[TensorInfo]:
    """TensorFlow types the handle of a TensorArray or a stack as a pair, and so does this."""
    return [TensorInfo((2,), handle=Handle(dtype, element_shape)), SCALAR]


@shape_rule("TensorArrayGradV3")
def gradient_array(array: TensorInfo, flow: TensorInfo) -> list[TensorInfo]:
    return [TensorInfo((2,), handle=array.handle), SCALAR]


@shape_rule("TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySizeV3")
def flow_or_size(*_: TensorInfo) -> Shape:
    return ()


@shape_rule("TensorArrayReadV3", "StackPopV2")
def read(container: TensorInfo, *_: TensorInfo) -> PartialShape:
    return _item_shape(container)


@shape_rule("TensorArrayGatherV3")
def gather_array(
    array: TensorInfo, indices: TensorInfo, flow: TensorInfo, *, element_shape: PartialShape = None
) -> PartialShape:
    return _stacked(indices.dims(1)[0], _item_shape(array, element_shape))


@shape_rule("StackV2")
def new_stack(capacity: TensorInfo) -> Shape:
    return (2,)


@shape_rule("StackPushV2")
def push(stack: TensorInfo, item: TensorInfo) -> TensorInfo:
    return item
