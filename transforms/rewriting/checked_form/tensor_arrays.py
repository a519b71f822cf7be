"""TF1's tensor arrays. Each is a resource that holds a list of a known size, or else is a `KeptArray`."""

from __future__ import annotations

from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.checked_form.kept_arrays import KeptArray
from tfg_dialect.transforms.rewriting.checked_form.lists import gathered, new_list, with_item, with_items
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import KeepsLists, Resource

__all__: list[str] = []


@traces("TensorArrayV3")
def _create(t: Tracer, node: NodeOp, size: Tensor) -> list[Any]:
    if t.keeps_lists:
        array = KeptArray.create(t, node, size)
    elif node.attr("dynamic_size"):
        raise KeepsLists("it makes an array that may grow")
    elif (items := new_list(t, node.attr("dtype"), node.attr("element_shape"), size)) is NotImplemented:
        raise KeepsLists("the size of its array is not known")
    else:
        array = Resource(items, is_variable=False)
    t.write(array, array.initial)
    return [array, t.g.constant(0, DType.FLOAT32)]


@traces("TensorArrayReadV3", on=Resource)
def _read(t: Tracer, _: NodeOp, array: Resource, index: Tensor, __: Tensor) -> Tensor:
    return array.item(t, index) if isinstance(array, KeptArray) else gathered(t, t.read(array), index, None)


@traces("TensorArrayGatherV3", on=Resource)
def _gather(t: Tracer, node: NodeOp, array: Resource, indices: Tensor, _: Tensor) -> Tensor:
    if isinstance(array, KeptArray):
        return array.gathered(t, indices, node.attr("element_shape"))
    return gathered(t, t.read(array), indices, node.attr("element_shape"))


@traces("TensorArrayWriteV3", on=Resource)
def _write(t: Tracer, _: NodeOp, array: Resource, index: Tensor, item: Tensor, flow: Tensor) -> Tensor:
    if isinstance(array, KeptArray):
        t.write(array, array.with_item(t, index, item))
    else:
        t.write(array, with_item(t, t.read(array), index, item))
    return flow


@traces("TensorArrayScatterV3", on=Resource)
def _scatter(t: Tracer, _: NodeOp, array: Resource, indices: Tensor, rows: Tensor, flow: Tensor) -> Tensor:
    if isinstance(array, KeptArray):
        t.write(array, array.with_rows(t, indices, rows))
    else:
        t.write(array, with_items(t, t.read(array), indices, rows))
    return flow


def _kept(array: Resource) -> KeptArray:
    if not isinstance(array, KeptArray):
        raise KeepsLists("its items may differ in length")
    return array


@traces("TensorArrayConcatV3", on=Resource)
def _concatenate(t: Tracer, node: NodeOp, array: Resource, _: Tensor) -> list[Tensor]:
    return _kept(array).joined(t, node.attr("element_shape_except0"))


@traces("TensorArraySplitV3", on=Resource)
def _split(t: Tracer, _: NodeOp, array: Resource, joined: Tensor, lengths: Tensor, flow: Tensor) -> Tensor:
    t.write(array, _kept(array).with_parts(t, joined, lengths))
    return flow


@traces("TensorArraySizeV3", on=Resource)
def _size(t: Tracer, _: NodeOp, array: Resource, __: Tensor) -> Tensor:
    return array.size(t) if isinstance(array, KeptArray) else t.read(array).length


@traces("TensorArrayCloseV3", on=Resource)
def _close(t: Tracer, _: NodeOp, __: Resource) -> None:
    """There is no memory to free."""
