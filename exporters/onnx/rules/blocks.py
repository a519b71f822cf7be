"""Padding, and the ops that move blocks of an image into its batch or its channels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.rules.window_geometry import from_onnx_layout, to_onnx_layout
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Size, Value, op

__all__: list[str] = []


def _margins(paddings: Value) -> list[tuple[Size, Size]]:
    flat = ox.elements_of(paddings)
    return [*zip(flat[::2], flat[1::2], strict=True)]


@onnx_rule("Pad", "PadV2")
def pad(x: Value, paddings: Value, filler: Value | None = None) -> Value:
    if x.dtype != DType.STRING:
        is_zero = filler is None or (filler.known is not None and not filler.known)
        return ox.pad(x, _margins(paddings), None if is_zero else filler)
    filler = ox.constant(b"", x.dtype) if filler is None else filler
    for axis, pair in enumerate(_margins(paddings)):
        before, after = (ox.broadcast_to(filler, [*x.sizes[:axis], n, *x.sizes[axis + 1 :]]) for n in pair)
        x = ox.concatenate([before, x, after], axis)
    return x


@onnx_rule("MirrorPad")
def mirror_pad(x: Value, paddings: Value, *, mode: str) -> Value:
    margins = _margins(paddings)
    if mode == "REFLECT" and x.dtype != DType.STRING and x.rank:
        return op.Pad(x, ox.vector(margin[side] for side in (0, 1) for margin in margins), mode="reflect")
    skipped = int(mode == "REFLECT")
    for axis, (before, after) in enumerate(margins):
        if not ox.are_known([before, after]) or before or after:
            end = x.size(axis) - skipped
            edges = (
                ox.slice_axis(x, axis, skipped, skipped + before),
                ox.slice_axis(x, axis, end - after, end),
            )
            x = ox.concatenate([ox.reverse(edges[0], [axis]), x, ox.reverse(edges[1], [axis])], axis)
    return x


def _interleaved(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    return [item for pair in zip(first, second, strict=True) for item in pair]


@onnx_rule("SpaceToBatchND")
def space_to_batch(x: Value, block_shape: Value, paddings: Value) -> Value:
    blocks = ox.elements_of(block_shape)
    count, batch, rest = len(blocks), x.size(0), x.sizes[len(blocks) + 1 :]
    x = ox.pad(x, [(0, 0), *_margins(paddings), *[(0, 0)] * len(rest)])
    lengths = [x.size(axis) // block for axis, block in enumerate(blocks, 1)]
    cut = ox.reshape(x, [batch, *_interleaved(lengths, blocks), *rest])
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, cut.rank)]
    return ox.reshape(ox.transpose(cut, order), [batch * ox.product(blocks), *lengths, *rest])


@onnx_rule("BatchToSpaceND")
def batch_to_space(x: Value, block_shape: Value, crops: Value) -> Value:
    blocks = ox.elements_of(block_shape)
    count, batch = len(blocks), x.size(0) // ox.product(blocks)
    lengths, rest = x.sizes[1 : count + 1], x.sizes[count + 1 :]
    cut = ox.reshape(x, [*blocks, batch, *lengths, *rest])
    order = [
        count,
        *_interleaved(range(count + 1, 2 * count + 1), range(count)),
        *range(2 * count + 1, cut.rank),
    ]
    whole = [length * block for length, block in zip(lengths, blocks, strict=True)]
    joined = ox.reshape(ox.transpose(cut, order), [batch, *whole, *rest])
    kept = (
        slice(before, length - after) for (before, after), length in zip(_margins(crops), whole, strict=True)
    )
    return ox.pick(joined, slice(None), *kept)


def _moving_blocks(op_type: str) -> Callable[..., Value]:
    def move(x: Value, *, block_size: int, data_format: str) -> Value:
        image = to_onnx_layout(x, data_format)
        if x.dtype.is_floating:
            return from_onnx_layout(getattr(op, op_type)(image, blocksize=block_size), data_format)
        (batch, depth, height, width), n = image.sizes, block_size
        if op_type == "DepthToSpace":
            cut, order = [batch, n, n, depth // (n * n), height, width], [0, 3, 4, 1, 5, 2]
            joined = [batch, depth // (n * n), height * n, width * n]
        else:
            cut, order = [batch, depth, height // n, n, width // n, n], [0, 3, 5, 1, 2, 4]
            joined = [batch, depth * n * n, height // n, width // n]
        return from_onnx_layout(ox.reshape(ox.transpose(ox.reshape(image, cut), order), joined), data_format)

    return move


onnx_rule("DepthToSpace")(_moving_blocks("DepthToSpace"))
onnx_rule("SpaceToDepth")(_moving_blocks("SpaceToDepth"))
