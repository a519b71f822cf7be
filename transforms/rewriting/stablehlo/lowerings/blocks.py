"""Ops that move blocks of pixels into the channels or the batch, and back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.windows import spatial, windows
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import move_axis
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


def _channels_last(x: Value, data_format: str) -> Value:
    if "VECT" in data_format:
        raise Unsupported(f"the layout {data_format} is not implemented")
    return move_axis(x, data_format.index("C"), -1)


def _rearranged(x: Value, split: Sequence[int], order: Sequence[int], joined: Sequence[int]) -> Value:
    return hlo.reshape(hlo.transpose(hlo.reshape(x, split), order), joined)


@lowering("SpaceToDepth")
def space_to_depth(x: Value, *, block_size: int, data_format: str) -> Value:
    x, b = _channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    x = _rearranged(x, (n, h // b, b, w // b, b * c), (0, 1, 3, 2, 4), (n, h // b, w // b, -1))
    return move_axis(x, -1, data_format.index("C"))


@lowering("DepthToSpace")
def depth_to_space(x: Value, *, block_size: int, data_format: str) -> Value:
    x, b = _channels_last(x, data_format), block_size
    n, h, w, c = x.shape
    x = _rearranged(x, (n, h, w, b, c // b), (0, 1, 3, 2, 4), (n, h * b, w * b, -1))
    return move_axis(x, -1, data_format.index("C"))


def _interleaved(firsts: Iterable[int], seconds: Iterable[int]) -> list[int]:
    return [item for pair in zip(firsts, seconds, strict=True) for item in pair]


def _blocks_first(count: int) -> list[int]:
    """From (batch, position, place in the block, ..., rest) to (*places, batch, *positions, rest)."""
    return [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2)]


def _margins(pairs: Array, rank: int) -> list[list[int]]:
    return [[0, 0], *pairs.tolist(), *[[0, 0]] * (rank - 1 - len(pairs))]


@lowering("SpaceToBatchND")
def space_to_batch(x: Value, block_shape: Value, paddings: Value, *, result: StaticType) -> Value:
    blocks = block_shape.integers()
    split = (x.shape[0], *_interleaved(result.shape[1 : 1 + len(blocks)], blocks), -1)
    padded = hlo.pad(x, _margins(paddings.constant(), x.rank))
    return _rearranged(padded, split, _blocks_first(len(blocks)), result.shape)


@lowering("BatchToSpaceND")
def batch_to_space(x: Value, block_shape: Value, crops: Value, *, result: StaticType) -> Value:
    blocks = block_shape.integers()
    positions, rest = x.shape[1 : 1 + len(blocks)], x.shape[1 + len(blocks) :]
    joined = (result.shape[0], *(n * block for n, block in zip(positions, blocks, strict=True)), *rest)
    x = _rearranged(
        x, (*blocks, result.shape[0], *positions, -1), np.argsort(_blocks_first(len(blocks))).tolist(), joined
    )
    margins = zip(_margins(crops.constant(), x.rank), joined, strict=True)
    return x[tuple(slice(before, length - after) for (before, after), length in margins)]


@lowering("ExtractImagePatches", "ExtractVolumePatches")
def extract_patches(
    x: Value,
    *,
    ksizes: Sequence[int],
    strides: Sequence[int],
    padding: str,
    rates: Sequence[int] = (),
    result: StaticType,
) -> Value:
    layout = "NDHWC" if x.rank == 5 else "NHWC"
    axes = windows(spatial(ksizes, layout), strides, padding, layout, dilations=rates)
    pads = [window.tight_padding(length) for window, length in zip(axes, x.shape[1:-1], strict=True)]
    if x.rank == 5 and padding == "SAME":
        # Where the windows leave the end of a volume unseen, TensorFlow moves them by half of that rest.
        pads = [(before, after) if after >= 0 else (-(-after // 2), after // 2) for before, after in pads]
    padded, taps = hlo.pad(x, [(0, 0), *pads, (0, 0)]), []
    for place in np.ndindex(*(window.size for window in axes)):
        cuts = [
            slice(at * w.dilation, at * w.dilation + (count - 1) * w.stride + 1, w.stride)
            for at, w, count in zip(place, axes, result.shape[1:-1], strict=True)
        ]
        taps.append(padded[:, *cuts])
    return hlo.concatenate(taps, -1)
