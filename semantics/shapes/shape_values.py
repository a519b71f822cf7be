"""Ops that turn shapes into values, and the integer arithmetic on such values."""

from __future__ import annotations

import operator
from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.shapes.dims import (
    Dim,
    Element,
    PartialShape,
    Shape,
    Symbol,
    broadcast,
    exact_quotient,
    merge_shapes,
    product,
    total,
)
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import TensorInfo

__all__ = ["SIZE_TYPES", "held_by", "shapes"]

# Symbols pass through these types only: a size is taken to fit in 32 bits.
SIZE_TYPES = DType.INT32, DType.INT64


@shape_rule("Shape", "ShapeN")
def shapes(*inputs: TensorInfo) -> list[TensorInfo]:
    return [TensorInfo((Symbol(),)) if x.shape is None else TensorInfo.of_elements(x.shape) for x in inputs]


@shape_rule("Size")
def size(x: TensorInfo, *, out_type: DType = DType.INT32) -> TensorInfo:
    return TensorInfo.of_elements(Symbol() if x.shape is None else held_by(out_type, product(x.shape)))


@shape_rule("Rank")
def rank(x: TensorInfo) -> TensorInfo:
    return TensorInfo.of_elements(x.rank)


def held_by(dtype: DType, element: Element) -> Element:
    """The element, unless it would overflow."""
    if isinstance(element, int):
        limits = np.iinfo(dtype.numpy)
        return element if limits.min <= element <= limits.max else None
    return element if element is not None and 0 < element.factor < 2**31 else None


@shape_rule("Cast")
def cast(x: TensorInfo, *, DstT: DType) -> TensorInfo | Shape:
    if x.elements is None or DstT not in SIZE_TYPES:
        return x.shape
    return TensorInfo(x.shape, tuple(held_by(DstT, element) for element in x.elements))


def _on_elements(
    on_numbers: Callable[[int, int], Element], on_symbols: Callable[[Dim, Dim], Element] = lambda a, b: None
) -> Callable[..., TensorInfo | Shape]:
    def rule(x: TensorInfo, y: TensorInfo, *, T: DType = DType.INVALID) -> TensorInfo | Shape:
        def combine(a: Element, b: Element) -> Element:
            if isinstance(a, int) and isinstance(b, int):
                return held_by(T, on_numbers(a, b))
            if a is None or b is None or any(isinstance(n, int) and not 0 <= n < 2**30 for n in (a, b)):
                return None
            return held_by(T, on_symbols(a, b))

        left, right = (x.array(), y.array()) if x.elements and y.elements else (None, None)
        if T not in SIZE_TYPES or left is None or right is None:
            return broadcast(x.shape, y.shape)
        return TensorInfo.of_elements(np.frompyfunc(combine, 2, 1)(left, right))

    return rule


shape_rule("Add", "AddV2")(_on_elements(operator.add, lambda a, b: total([a, b])))
shape_rule("Sub")(_on_elements(operator.sub, lambda a, b: 0 if a == b else a if b == 0 else None))
shape_rule("Mul")(_on_elements(operator.mul, lambda a, b: product([a, b])))
shape_rule("FloorDiv")(_on_elements(lambda a, b: a // b if b else None, exact_quotient))
shape_rule("FloorMod")(_on_elements(lambda a, b: a % b if b else None))
shape_rule("Maximum")(_on_elements(max, lambda a, b: a if b in (a, 0) else b if a == 0 else Symbol()))
shape_rule("Minimum")(_on_elements(min, lambda a, b: a if a == b else Symbol()))


@shape_rule("BroadcastArgs")
def broadcast_args(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    return shapes(TensorInfo(broadcast(a.as_shape(), b.as_shape())))[0]


@shape_rule("BroadcastGradientArgs")
def broadcast_gradient_args(a: TensorInfo, b: TensorInfo) -> list[PartialShape]:
    return [(None,), (None,)]


@shape_rule("ConcatOffset")
def concat_offset(axis: TensorInfo, *inputs: TensorInfo) -> list[Shape]:
    return [merge_shapes(*(x.dims(1) for x in inputs))] * len(inputs)
