"""TF1's tensor arrays of a known size. Each is a resource that holds a list."""

from __future__ import annotations

from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.transforms.rewriting.checked_form.lists import gathered, new_list, with_item, with_items
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import Resource, UnknownSize

__all__: list[str] = []


@traces("TensorArrayV3")
def _create(t: Tracer, node: NodeOp, size: Tensor) -> list[Any]:
    items = new_list(t, node.attr("dtype"), node.attr("element_shape"), size)
    if items is NotImplemented or node.attr("dynamic_size"):
        raise UnknownSize("the size of the array or of its items is not known")
    array = Resource(items, is_variable=False)
    t.write(array, items)
    return [array, t.g.constant(0, DType.FLOAT32)]


@traces("TensorArrayReadV3", "TensorArrayGatherV3", on=Resource)
def _read(t: Tracer, node: NodeOp, array: Resource, indices: Tensor, _: Tensor) -> Tensor:
    return gathered(t, t.read(array), indices, node.attr("element_shape"))


@traces("TensorArrayWriteV3", on=Resource)
def _write(t: Tracer, _: NodeOp, array: Resource, index: Tensor, item: Tensor, flow: Tensor) -> Tensor:
    t.write(array, with_item(t, t.read(array), index, item))
    return flow


@traces("TensorArrayScatterV3", on=Resource)
def _scatter(t: Tracer, _: NodeOp, array: Resource, indices: Tensor, rows: Tensor, flow: Tensor) -> Tensor:
    t.write(array, with_items(t, t.read(array), indices, rows))
    return flow


@traces("TensorArraySizeV3", on=Resource)
def _size(t: Tracer, _: NodeOp, array: Resource, __: Tensor) -> Tensor:
    return t.read(array).length


@traces("TensorArrayCloseV3", on=Resource)
def _close(t: Tracer, _: NodeOp, __: Resource) -> None:
    """There is no memory to free."""
