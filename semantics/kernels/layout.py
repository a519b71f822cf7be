"""Ops that reshape, reorder, join, split and pad."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.geometry.axes import distinct_axes, positive_axis, split_sizes
from tfg_dialect.semantics.kernels.operands import (
    pairs,
    require_in_range,
    scalar,
    single,
    sizes,
    vector,
    zeros,
)
from tfg_dialect.semantics.kernels.patches import channels_last, restore_layout
from tfg_dialect.semantics.kernels.registry import kernel
from tfg_dialect.semantics.kernels.type_sets import BOOL, NUMBERS, REALS
from tfg_dialect.semantics.kernels.values import Array

__all__: list[str] = []


@kernel("Reshape", exact=True)
def reshape(x: Array, shape: Array) -> Array:
    require(
        shape.ndim <= 1 and (shape >= -1).all(), "the shape must be a vector of sizes, with at most one -1"
    )
    dims = shape.ravel().tolist()
    if 0 in dims and dims.count(-1) == 1:
        # NumPy finds this ambiguous. TensorFlow leaves the zeros of both shapes out of the division.
        dims[dims.index(-1)] = math.prod(d for d in x.shape if d) // math.prod(d for d in dims if d > 0)
    return x.reshape(dims)


@kernel("ExpandDims", exact=True)
def expand_dims(x: Array, axis: Array) -> Array:
    return np.expand_dims(x, single(axis))


@kernel("Squeeze", exact=True)
def squeeze(x: Array, *, squeeze_dims: Sequence[int] = ()) -> Array:
    return x.squeeze(tuple({positive_axis(axis, x.ndim) for axis in squeeze_dims}) or None)


@kernel("Transpose", exact=True)
def transpose(x: Array, permutation: Array) -> Array:
    return x.transpose(vector(permutation))


@kernel("ReverseV2", exact=True)
def reverse(x: Array, axes: Array) -> Array:
    return np.flip(x, distinct_axes(vector(axes), x.ndim)) if x.size and x.ndim else x


@kernel("ReverseSequence", exact=True)
def reverse_sequence(x: Array, lengths: Array, *, seq_dim: int, batch_dim: int = 0) -> Array:
    require(min(seq_dim, batch_dim) >= 0, "an axis is negative")
    rows = np.moveaxis(x, (batch_dim, seq_dim), (0, 1))
    require(lengths.shape == rows.shape[:1], "expected a length for each sequence")
    require_in_range(lengths, rows.shape[1] + 1)
    steps, ends = np.arange(rows.shape[1]), lengths[:, None]
    reversed_rows = rows[np.arange(len(rows))[:, None], np.where(steps < ends, ends - 1 - steps, steps)]
    return np.moveaxis(reversed_rows, (0, 1), (batch_dim, seq_dim))


@kernel("Pack", exact=True)
def pack(*values: Array, axis: int = 0) -> Array:
    return np.stack(values, axis)


@kernel("Unpack", exact=True)
def unpack(x: Array, *, num: int, axis: int = 0) -> list[Array]:
    rows = np.moveaxis(x, axis, 0)
    require(len(rows) == num, f"cannot unpack {len(rows)} items into {num}")
    return list(rows)


@kernel("ConcatV2", exact=True)
def concat_v2(*operands: Array) -> Array:
    return np.concatenate(operands[:-1], single(operands[-1]))


@kernel("Concat", exact=True)
def concat(axis: Array, *values: Array) -> Array:
    return concat_v2(*values, axis)


@kernel("Split", exact=True)
def split(axis: Array, x: Array, *, num_split: int) -> list[Array]:
    return np.split(x, num_split, scalar(axis))


@kernel("SplitV", exact=True)
def split_v(x: Array, lengths: Array, axis: Array, *, num_split: int) -> list[Array]:
    require(lengths.shape == (num_split,), f"expected {num_split} sizes")
    along = positive_axis(single(axis), x.ndim)
    return np.split(x, np.cumsum(split_sizes(vector(lengths), x.shape[along]))[:-1], along)


@kernel("Tile", exact=True)
def tile(x: Array, multiples: Array) -> Array:
    require(multiples.shape == (x.ndim,), f"expected {x.ndim} multiples")
    return np.tile(x, sizes(multiples))


@kernel("Pad", "PadV2", exact=True)
def pad(x: Array, paddings: Array, fill: Array | None = None) -> Array:
    fill = zeros((), x.dtype) if fill is None else fill
    require(fill.ndim == 0, "the padding value must be a scalar")
    margins = list(zip(x.shape, pairs(paddings, x.ndim), strict=True))
    padded = np.full([before + length + after for length, (before, after) in margins], fill, x.dtype)
    padded[(*(slice(before, before + length) for length, (before, _) in margins), ...)] = x
    return padded


@kernel("MirrorPad", exact=True)
def mirror_pad(x: Array, paddings: Array, *, mode: str) -> Array:
    margins = pairs(paddings, x.ndim)
    for length, margin in zip(x.shape, margins, strict=True):
        require(
            max(margin) <= length - (mode == "REFLECT"), f"cannot mirror {max(margin)} of {length} elements"
        )
    return np.pad(x, margins, "reflect" if mode == "REFLECT" else "symmetric") if x.ndim else x


@kernel("MatrixBandPart", types=NUMBERS | BOOL, exact=True)
def band_part(x: Array, lower: Array, upper: Array) -> Array:
    below, above = scalar(lower), scalar(upper)
    require(x.ndim >= 2 and below <= x.shape[-2] and above <= x.shape[-1], f"the band does not fit {x.shape}")
    offsets = np.arange(x.shape[-1]) - np.arange(x.shape[-2])[:, None]
    inside = ((below < 0) | (-offsets <= below)) & ((above < 0) | (offsets <= above))
    return np.where(inside, x, zeros((), x.dtype))


@kernel("SpaceToDepth", exact=True)
def space_to_depth(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    x, b = channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    require(h % b == w % b == 0, f"{h} by {w} does not divide into blocks of {b}")
    blocks = x.reshape(n, h // b, b, w // b, b, c).swapaxes(2, 3)
    return restore_layout(blocks.reshape(n, h // b, w // b, b * b * c), data_format)


@kernel("DepthToSpace", exact=True)
def depth_to_space(x: Array, *, block_size: int, data_format: str = "NHWC") -> Array:
    x, b = channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    require(c % (b * b) == 0, f"{c} channels do not divide into blocks of {b}")
    blocks = x.reshape(n, h, w, b, b, c // (b * b)).swapaxes(2, 3)
    return restore_layout(blocks.reshape(n, h * b, w * b, c // (b * b)), data_format)


def _block_sizes(x: Array, block_shape: Array) -> list[int]:
    blocks = vector(block_shape)
    require(x.ndim > len(blocks) and min(blocks, default=1) > 0, f"blocks {blocks} do not fit {x.shape}")
    return blocks


@kernel("SpaceToBatchND", types=REALS, exact=True)
def space_to_batch(x: Array, block_shape: Array, paddings: Array) -> Array:
    blocks = _block_sizes(x, block_shape)
    x = np.pad(x, [(0, 0), *pairs(paddings, len(blocks)), *[(0, 0)] * (x.ndim - 1 - len(blocks))])
    x = x[None]
    for axis, block in enumerate(blocks, 2):
        require(x.shape[axis] % block == 0, f"{x.shape[axis]} does not divide into blocks of {block}")
        x = np.moveaxis(
            x.reshape(*x.shape[:axis], x.shape[axis] // block, block, *x.shape[axis + 1 :]), axis + 1, 1
        )
        x = x.reshape(x.shape[0] * block, *x.shape[2:])
    return x.reshape(x.shape[0] * x.shape[1], *x.shape[2:])


@kernel("BatchToSpaceND", types=REALS, exact=True)
def batch_to_space(x: Array, block_shape: Array, crops: Array) -> Array:
    blocks = _block_sizes(x, block_shape)
    require(len(x) % math.prod(blocks) == 0, f"a batch of {len(x)} does not divide into blocks {blocks}")
    for axis, (block, (before, after)) in enumerate(zip(blocks, pairs(crops, len(blocks)), strict=True), 1):
        x = np.moveaxis(x.reshape(block, len(x) // block, *x.shape[1:]), 0, axis + 1)
        length = x.shape[axis] * block
        require(before + after <= length, f"cannot crop {before + after} of {length} elements")
        x = x.reshape(*x.shape[:axis], length, *x.shape[axis + 2 :]).take(
            np.arange(before, length - after), axis
        )
    return x
