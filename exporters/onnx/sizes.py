"""Arithmetic on sizes, which are numbers where they are known and values where they are not."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.values import Size, Value, cast, constant, op

__all__ = [
    "are_known",
    "as_value",
    "elements_of",
    "from_elements",
    "greater_of",
    "int64",
    "lesser_of",
    "product",
    "shape_of",
    "vector",
]

_MAX_ELEMENTS = 64


def are_known(sizes: Iterable[Size | None]) -> bool:
    """Whether all `sizes` are numbers."""
    return all(isinstance(size, int) for size in sizes)


def as_value(size: Size) -> Value:
    """The `size` as a scalar of int64."""
    return size if isinstance(size, Value) else constant(size, DType.INT64)


def product(sizes: Iterable[Size]) -> Size:
    """The product of the `sizes`."""
    return reduce(lambda a, b: a * b, sorted(sizes, key=lambda size: isinstance(size, Value)), 1)


def greater_of(a: Size, b: Size) -> Size:
    """The greater of the sizes `a` and `b`."""
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else op.Max(a, b)


def lesser_of(a: Size, b: Size) -> Size:
    """The lesser of the sizes `a` and `b`."""
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else op.Min(a, b)


def vector(sizes: Iterable[Size]) -> Value:
    """The `sizes` as a vector of int64."""
    sizes, parts = [*sizes], list[Value]()
    if are_known(sizes):
        return constant(sizes, DType.INT64)
    for is_value, group in groupby(sizes, lambda size: isinstance(size, Value)):
        run = [*group]
        parts += [op.Unsqueeze(size, [0]) for size in run] if is_value else [constant(run, DType.INT64)]
    joined = op.Concat(*parts, axis=0) if len(parts) > 1 else parts[0]
    return joined.with_elements(sizes)


def shape_of(x: Value) -> Value:
    """The sizes of `x` as a vector of int64."""
    if are_known(x.shape):
        return constant(x.shape, DType.INT64)
    return op.Shape(x).with_elements(x.sizes)


def from_elements(elements: Sequence[Size], dtype: DType, *, is_scalar: bool = False) -> Value:
    """A vector or a scalar of `dtype`, of which `elements_of` gives the `elements` back."""
    return cast(as_value(elements[0]) if is_scalar else vector(elements), dtype).with_elements(elements)


def elements_of(x: Value) -> list[Size]:
    """The elements of a small integer tensor `x` whose shape is known, in a flat list."""
    if x.known is not None:
        return [*x.integers()]
    if x.elements is not None:
        return [*x.elements]
    count, wide = product(map(x.known_size, range(x.rank))), cast(x, DType.INT64)
    assert isinstance(count, int)
    flat = op.Reshape(wide, [-1]) if x.rank > 1 else wide
    stated = x.info.elements or [None] * count
    return [n if isinstance(n, int) else op.Gather(flat, i) if x.rank else wide for i, n in enumerate(stated)]


def int64(x: Value) -> Value:
    """The integers `x` as int64, without a detour through the int32 in which TensorFlow has sizes."""
    if x.elements is None or x.dtype == DType.INT64 or len(x.elements) > _MAX_ELEMENTS:
        return cast(x, DType.INT64)
    if x.rank and (narrowing := x.made_by("Cast")) and (source := narrowing.inputs[0]) is not None:
        return cast(source, DType.INT64)
    return vector(x.elements) if x.rank else as_value(x.elements[0])
