"""The ops on tensor lists. Each takes a list in any of its forms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.lists import Listed, Rows, TensorList, Unset, call
from tfg_dialect.exporters.onnx.schemas import ValueType, element_type_number
from tfg_dialect.exporters.onnx.table import ResultType, onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []


def _number(x: Value) -> Size:
    return ox.elements_of(x)[0]


@onnx_rule("TensorListReserve")
def reserve(shape: Value, length: Value, *, element_dtype: DType) -> TensorList:
    element_type_number(element_dtype)
    return Unset(_number(length), element_dtype, shape)


onnx_rule("EmptyTensorList")(
    lambda shape, _, *, element_dtype: reserve(shape, ox.constant(0), element_dtype=element_dtype)
)
onnx_rule("TensorListFromTensor")(lambda rows, _: Rows(rows))
onnx_rule("TensorListLength")(lambda items: ox.from_elements([items.length], DType.INT32, is_scalar=True))
onnx_rule("TensorListGetItem")(
    lambda items, index, hint, *, result: items.item(_number(index), result.shape, hint)
)
onnx_rule("TensorListStack")(
    lambda items, hint, *, result: items.stacked(result.shape and result.shape[1:], hint)
)
onnx_rule("TensorListPushBack")(lambda items, item: items.listed().pushed(_tensor(item)))


def _tensor(item: Any) -> Value:
    if not isinstance(item, Value):
        raise Unsupported("ONNX does not support lists of lists")
    return item


@onnx_rule("TensorListSetItem")
def set_item(
    items: TensorList, index: Value, item: Value, *, resize_if_index_out_of_bounds: bool
) -> TensorList:
    at, item = _number(index), _tensor(item)
    if resize_if_index_out_of_bounds:
        return items.listed().grown(at + 1).with_item(at, item)
    if isinstance(items, Rows) and items.rows.shape[1:] == item.shape and None not in item.shape:
        return Rows(op.ScatterND(items.rows, ox.vector([at]), item))
    return items.listed().with_item(at, item)


@onnx_rule("TensorListPopBack")
def pop(items: TensorList, hint: Value, *, results: Sequence[ResultType]) -> list[Any]:
    rest = Rows(ox.slice_axis(items.rows, 0, 0, -1)) if isinstance(items, Rows) else items.listed().popped()
    return [rest, items.item(items.length - 1, results[1].shape, hint)]


@onnx_rule("TensorListGather")
def gather(items: TensorList, indices: Value, hint: Value, *, result: ResultType) -> Value:
    if isinstance(items, Rows):
        return op.Gather(items.rows, indices)
    shape, places = result.shape and result.shape[1:], ox.int64(indices)
    chosen = Listed.empty(result.dtype).changed(
        indices.size(0), lambda so_far, i: so_far.pushed(items.item(op.Gather(places, i), shape, hint))
    )
    return chosen.stacked(shape, hint)


def _needed_length(indices: Value) -> Value:
    return ox.reduce("Max", ox.pad(ox.cast(indices, DType.INT64), [(1, 0)], -1), [0]) + 1


@onnx_rule("TensorListScatterIntoExistingList")
def scatter_into(items: TensorList, rows: Value, indices: Value) -> TensorList:
    def put(so_far: Listed, index: Value) -> Listed:
        return so_far.with_item(op.Gather(ox.int64(indices), index), op.Gather(rows, index))

    return items.listed().grown(_needed_length(indices)).changed(indices.size(0), put)


@onnx_rule("TensorListScatterV2", "TensorListScatter")
def scatter(rows: Value, indices: Value, shape: Value, length: Value | None = None) -> TensorList:
    stated = 0 if length is None else ox.greater_of(_number(length), 0)
    return scatter_into(Unset(stated, rows.dtype, shape), rows, indices)


@onnx_rule("TensorListResize")
def resize(items: TensorList, length: Value) -> TensorList:
    longer = items.listed().grown(_number(length))
    return longer.changed(longer.length - _number(length), lambda so_far, _: so_far.popped())


@onnx_rule("TensorListSplit")
def split(x: Value, _: Value, lengths: Value) -> TensorList:
    ends = op.CumSum(lengths, 0)

    def take(items: Listed, index: Value) -> Listed:
        end = op.Gather(ends, index)
        return items.pushed(ox.slice_axis(x, 0, end - op.Gather(lengths, index), end))

    return Listed.empty(x.dtype).changed(lengths.size(0), take)


@onnx_rule("TensorListConcatV2")
def concatenate(items: TensorList, hint: Value, unset_sizes: Value, *, result: ResultType) -> list[Value]:
    if result.shape is None or unset_sizes.shape != (0,):
        raise Unsupported("the rank of its items is not known, or its input 'leading_dims' is not empty")
    shape = (None, *result.shape[1:])
    nothing = ox.slice_axis(Unset(0, result.dtype, hint).item(0, shape, hint), 0, 0, 0)

    def append(index: Value, so_far: Value, lengths: Value) -> list[Value]:
        item = items.item(index, shape, hint)
        return [Listed(so_far).pushed(item).sequence, ox.concatenate([lengths, ox.vector([item.size(0)])], 0)]

    parts, lengths = ox.loop(items.length, append, [Listed.empty(result.dtype).sequence, ox.vector([])])
    (joined,) = ox.cond(
        ox.as_value(items.length) > 0,
        lambda: [call("ConcatFromSequence", ValueType(result.dtype, shape), parts, axis=0)],
        lambda: [nothing],
    )
    return [joined, lengths]


@onnx_rule("TensorListConcat")
def concatenate_without_hints(items: TensorList, *, result: ResultType) -> list[Value]:
    return concatenate(items, ox.constant(-1), ox.vector([]), result=result)
