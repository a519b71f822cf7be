"""Combining two descriptions of a tensor."""

from __future__ import annotations

from dataclasses import replace

from tfg_dialect.semantics.errors import ShapeError, require
from tfg_dialect.semantics.ops.shape_support.dims import (
    Element,
    PartialShape,
    Symbol,
    merge_dims,
    merge_shapes,
)
from tfg_dialect.semantics.ops.shape_support.tensor_info import Handle, TensorInfo

__all__ = ["join", "join_partial", "merge", "merge_partial"]


def join(a: TensorInfo, b: TensorInfo, widened: set[Symbol] | None = None) -> TensorInfo:
    """What holds of a tensor that is described by either `a` or `b`. Sizes that differ become new symbols.

    A loop passes the same `widened` set on every round. It collects those symbols, and one that is
    already in it stays, so `join(carried, from_body, widened) == carried` marks the fixed point.
    """
    widened = set() if widened is None else widened
    shape = join_partial(a.shape, b.shape)
    if shape is not None and a.shape is not None:
        dims = []
        for common, old in zip(shape, a.shape, strict=True):
            if common is None:
                common = old if isinstance(old, Symbol) and old in widened else Symbol()
                widened.add(common)
            dims.append(common)
        shape = tuple(dims)
    elements = join_partial(a.elements, b.elements) if a.shape == b.shape else None
    if elements and all(element is None for element in elements):
        elements = None
    return replace(
        TensorInfo.of_shape(shape),
        elements=elements,
        handle=_join_handles(a.handle, b.handle),
        constant=a.constant if a.constant is b.constant else None,
    )


def join_partial(a: PartialShape, b: PartialShape) -> PartialShape:
    """What both agree on."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(m if m == n else None for m, n in zip(a, b, strict=True))


def _join_handles(a: Handle | None, b: Handle | None) -> Handle | None:
    if a is None or b is None or a.dtype is not b.dtype:
        return None
    length = a.length if a.length == b.length else None
    variable = a.variable if a.variable == b.variable else None
    shape = join_partial(a.shape, b.shape) if a.is_blank == b.is_blank else (b if a.is_blank else a).shape
    declared = join_partial(a.declared, b.declared)
    return Handle(a.dtype, shape, length, declared, variable, a.is_blank and b.is_blank)


def merge(a: TensorInfo, b: TensorInfo) -> TensorInfo:
    """What holds of a tensor that both describe. Of two symbols, that of `a` stays."""
    try:
        shape, elements = merge_shapes(a.shape, b.shape), merge_partial(a.elements, b.elements)
        handle = _merge_handles(a.handle, b.handle) if a.handle and b.handle else a.handle or b.handle
    except ValueError as error:
        raise ShapeError(f"{a.shape} contradicts {b.shape}: {error}") from error
    return TensorInfo(shape, elements, handle, b.constant if a.constant is None else a.constant)


def _merge_elements(a: Element, b: Element) -> Element:
    return None if a is None and b is None else merge_dims(a, b)


def merge_partial(a: PartialShape, b: PartialShape) -> PartialShape:
    """Like `merge_shapes`, but what is None in both stays None."""
    if a is None or b is None:
        return b if a is None else a
    require(len(a) == len(b), f"the ranks of {a} and {b} differ")
    return tuple(map(_merge_elements, a, b))


def _merge_handles(a: Handle, b: Handle) -> Handle:
    require(a.dtype is b.dtype, f"one holds {a.dtype} and the other {b.dtype}")
    shape, declared = merge_partial(a.shape, b.shape), merge_partial(a.declared, b.declared)
    return Handle(a.dtype, shape, _merge_elements(a.length, b.length), declared, a.variable or b.variable)
