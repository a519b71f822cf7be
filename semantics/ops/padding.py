"""Ops that pad, repeat and mask."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import pairs, scalar, sizes, zeros
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, NUMBERS
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input
from tfg_dialect.semantics.ops.shape_support.dims import Symbol, SymbolicShape, merge_dims, product, total
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def pad(x: Array, paddings: Array, fill: Array | None = None) -> Array:
    fill = zeros((), x.dtype) if fill is None else fill
    require(fill.ndim == 0, "the padding value must be a scalar")
    margins = list(zip(x.shape, pairs(paddings, x.ndim), strict=True))
    if not paddings.any():
        return x
    padded = np.full([before + length + after for length, (before, after) in margins], fill, x.dtype)
    padded[(*(slice(before, before + length) for length, (before, _) in margins), ...)] = x
    return padded


def pad_shape(x: TensorInfo, paddings: TensorInfo, *_: TensorInfo) -> SymbolicShape:
    rank = merge_dims(x.rank, paddings.dims(2)[0])
    if isinstance(rank, Symbol):
        return None
    edges = TensorInfo(paddings.as_shape()).dims(2 * rank)
    return tuple(map(total, zip(x.dims(rank), edges[::2], edges[1::2], strict=True)))


define("Pad", "PadV2", kernel=pad, exact=True, sized_by_values=True, shape=pad_shape)


def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    margins = pairs(paddings, x.ndim)
    for length, margin in zip(x.shape, margins, strict=True):
        require(
            max(margin) <= length - (mode == "REFLECT"), f"cannot mirror {max(margin)} of {length} elements"
        )
    return np.pad(x, margins, "reflect" if mode == "REFLECT" else "symmetric") if paddings.any() else x


define("MirrorPad", kernel=mirror_pad, exact=True, sized_by_values=True, shape=pad_shape)


def tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    return x if (multiples == 1).all() else np.tile(x, sizes(multiples))


def tile_shape(x: TensorInfo, multiples: TensorInfo) -> SymbolicShape:
    rank = multiples.size if x.rank is None else x.rank
    if rank is None:
        return None
    return tuple(map(product, zip(x.dims(rank), TensorInfo(multiples.as_shape()).dims(rank), strict=True)))


define("Tile", kernel=tile, exact=True, sized_by_values=True, shape=tile_shape)


def band_part(x: Array, lower: Array, upper: Array) -> Array:
    below, above = scalar(lower), scalar(upper)
    require(x.ndim >= 2 and below <= x.shape[-2] and above <= x.shape[-1], f"the band does not fit {x.shape}")
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    inside = ((below < 0) | (-offsets <= below)) & ((above < 0) | (offsets <= above))
    return np.where(inside, x, zeros((), x.dtype))


define("MatrixBandPart", kernel=band_part, types=NUMBERS | BOOL, exact=True, shape=like_first_input)
