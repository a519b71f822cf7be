"""Ops that reshape, reorder, join, split and pad. Partly known values move with the data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.axes import positive_axis, split_sizes
from tfg_dialect.semantics.shapes.dims import (
    Dim,
    Element,
    PartialShape,
    Shape,
    Symbol,
    exact_quotient,
    merge_dims,
    merge_shapes,
    product,
    total,
    unknown_dims,
)
from tfg_dialect.semantics.shapes.registry import shape_rule
from tfg_dialect.semantics.shapes.tensor_info import UNKNOWN, TensorInfo

__all__: list[str] = []


def _reshaped(x: TensorInfo, shape: Sequence[Element]) -> TensorInfo:
    result = TensorInfo.of_shape(shape)
    return (
        replace(result, elements=x.elements) if result.size is not None and result.size == x.size else result
    )


def _missing_size(old: Sequence[Dim], others: Sequence[Dim]) -> Element:
    """The size that makes a reshape fit.

    If one of the others is zero, TensorFlow leaves the zeros of both shapes out of the division. So a
    symbol, which may be zero, cancels only against the same size of the input.
    """
    rest, numbers = list(old), [dim for dim in others if isinstance(dim, int) and dim]
    for dim in others:
        if dim not in numbers:
            if dim not in rest:
                return None
            rest.remove(dim)
    if len(numbers) < len(others):
        left = [dim for dim in rest if isinstance(dim, int) and dim]
        return math.prod(left) // math.prod(numbers) if len(left) == len(rest) else None
    return exact_quotient(product(rest), product(numbers))


@shape_rule("Reshape")
def reshape(x: TensorInfo, shape: TensorInfo) -> TensorInfo:
    flat = shape.flat()
    if flat is None:
        return UNKNOWN
    dims = [None if dim == -1 else dim for dim in flat]
    known = [dim for dim in dims if dim is not None]
    symbols = [i for i, dim in enumerate(dims) if not isinstance(dim, int)]
    if x.shape is None:
        return _reshaped(x, dims)
    if not symbols:
        merge_dims(product(x.shape), product(known))
    elif len(symbols) == 1 and 0 not in dims:
        (at,) = symbols
        dims[at] = merge_dims(dims[at], _missing_size(x.shape, [d for d in dims if isinstance(d, int)]))
    elif flat.count(-1) == 1 and len(known) == len(dims) - 1:
        dims[flat.index(-1)] = _missing_size(x.shape, known)
    return _reshaped(x, dims)


@shape_rule("ExpandDims")
def expand_dims(x: TensorInfo, axis: TensorInfo) -> TensorInfo | Shape:
    if x.shape is None:
        return None
    if axis.integer is None:
        return unknown_dims(len(x.shape) + 1)
    at = positive_axis(axis.integer, len(x.shape) + 1)
    return _reshaped(x, (*x.shape[:at], 1, *x.shape[at:]))


@shape_rule("Squeeze")
def squeeze(x: TensorInfo, *, squeeze_dims: Sequence[int] = ()) -> TensorInfo:
    if x.shape is None or (not squeeze_dims and x.size is None):
        return UNKNOWN
    dropped = {positive_axis(axis, len(x.shape)) for axis in squeeze_dims}
    merge_dims(1, *(x.shape[axis] for axis in dropped))
    return _reshaped(x, [d for i, d in enumerate(x.shape) if (i not in dropped if dropped else d != 1)])


@shape_rule("Transpose")
def transpose(x: TensorInfo, permutation: TensorInfo) -> PartialShape:
    rank = permutation.size if x.rank is None else x.rank
    if rank is None:
        return None
    dims, order = x.dims(rank), permutation.flat() or (None,) * rank
    require(len(order) == rank, f"the permutation does not fit rank {rank}")
    return tuple(dims[axis] if isinstance(axis, int) else dims[0] if rank == 1 else None for axis in order)


@shape_rule("ReverseSequence")
def reverse_sequence(x: TensorInfo, lengths: TensorInfo, *, batch_dim: int = 0) -> Shape:
    if x.shape is None:
        return None
    dims = list(x.shape)
    dims[batch_dim] = merge_dims(dims[batch_dim], *lengths.dims(1))
    return tuple(dims)


def _arrays(inputs: Sequence[TensorInfo]) -> list[np.ndarray[Any, Any]]:
    """The partly known values of all inputs, or nothing if there is none to pass on."""
    if all(x.elements is None for x in inputs):
        return []
    arrays = [array for x in inputs if (array := x.array()) is not None]
    return arrays if len(arrays) == len(inputs) else []


@shape_rule("Pack")
def pack(*inputs: TensorInfo, axis: int = 0) -> TensorInfo | Shape:
    shape = merge_shapes(*(x.shape for x in inputs))
    if shape is None:
        return None
    at = positive_axis(axis, len(shape) + 1)
    if arrays := _arrays([replace(x, shape=shape) for x in inputs]):
        return TensorInfo.of_elements(np.stack(arrays, at))
    return (*shape[:at], len(inputs), *shape[at:])


@shape_rule("Unpack")
def unpack(x: TensorInfo, *, num: int, axis: int = 0) -> list[TensorInfo]:
    if x.shape is None:
        return [UNKNOWN] * num
    at = positive_axis(axis, len(x.shape))
    merge_dims(x.shape[at], num)
    if arrays := _arrays([x]):
        return [TensorInfo.of_elements(row) for row in np.moveaxis(arrays[0], at, 0)]
    return [TensorInfo(x.shape[:at] + x.shape[at + 1 :])] * num


@shape_rule("Concat")
def concat(axis: TensorInfo, *inputs: TensorInfo) -> TensorInfo | Shape:
    rank = next((x.rank for x in inputs if x.rank is not None), None)
    if rank is None or axis.integer is None:
        return None if rank is None else unknown_dims(rank)
    at = positive_axis(axis.integer, rank)
    if arrays := _arrays(inputs):
        return TensorInfo.of_elements(np.concatenate(arrays, at))
    columns = zip(*(x.dims(rank) for x in inputs), strict=True)
    return tuple(total(dims) if i == at else merge_dims(*dims) for i, dims in enumerate(columns))


@shape_rule("ConcatV2")
def concat_v2(*inputs: TensorInfo) -> TensorInfo | Shape:
    return concat(inputs[-1], *inputs[:-1])


def _parts(
    x: TensorInfo, axis: TensorInfo, count: int, lengths: Callable[[Dim], Sequence[Element]]
) -> list[PartialShape]:
    if x.shape is None or axis.integer is None:
        return [x.shape and (None,) * len(x.shape)] * count
    at = positive_axis(axis.integer, len(x.shape))
    return [(*x.shape[:at], length, *x.shape[at + 1 :]) for length in lengths(x.shape[at])]


@shape_rule("Split")
def split(axis: TensorInfo, x: TensorInfo, *, num_split: int) -> list[PartialShape]:
    return _parts(x, axis, num_split, lambda whole: [exact_quotient(whole, num_split)] * num_split)


@shape_rule("SplitV")
def split_v(x: TensorInfo, sizes: TensorInfo, axis: TensorInfo, *, num_split: int) -> list[PartialShape]:
    def lengths(whole: Dim) -> Sequence[Element]:
        if isinstance(whole, int) and sizes.integers is not None:
            return split_sizes(sizes.integers, whole)
        return [None if size == -1 else size for size in sizes.flat() or (None,) * num_split]

    require(sizes.size in (None, num_split), f"expected {num_split} sizes")
    return _parts(x, axis, num_split, lengths)


@shape_rule("Tile")
def tile(x: TensorInfo, multiples: TensorInfo) -> Shape:
    rank = multiples.size if x.rank is None else x.rank
    if rank is None:
        return None
    return tuple(map(product, zip(x.dims(rank), TensorInfo(multiples.as_shape()).dims(rank), strict=True)))


@shape_rule("Pad", "PadV2", "MirrorPad")
def pad(x: TensorInfo, paddings: TensorInfo, *_: TensorInfo) -> Shape:
    rank = merge_dims(x.rank, paddings.dims(2)[0])
    if isinstance(rank, Symbol):
        return None
    edges = TensorInfo(paddings.as_shape()).dims(2 * rank)
    return tuple(map(total, zip(x.dims(rank), edges[::2], edges[1::2], strict=True)))
