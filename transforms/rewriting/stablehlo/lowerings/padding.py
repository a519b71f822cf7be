"""Ops that surround a tensor, or repeat it."""

from __future__ import annotations

from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import along, pad_axis
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.numerics import in_float32
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Pad", "PadV2")
def pad(x: Value, paddings: Value, *fill: Value, result: StaticType) -> Value:
    element = fill[0] if fill else hlo.constant(0, x.dtype)
    return (
        hlo.pad(x, paddings.constant().tolist(), element)
        if x.size
        else hlo.broadcast_to(element, result.shape)
    )


def _mirrored(length: int, before: int, after: int, mode: str) -> tuple[slice, slice]:
    """The elements that the two margins show."""
    edge = int(mode == "REFLECT")
    require(max(before, after) <= length - edge, f"cannot mirror {max(before, after)} of {length} elements")
    return slice(edge, edge + before), slice(length - edge - after, length - edge)


@lowering("MirrorPad")
def mirror_pad(x: Value, paddings: Value, *, mode: str) -> Value:
    for axis, (before, after) in enumerate(paddings.constant().tolist()):
        if before or after:
            first, last = (
                hlo.reverse(along(x, axis, part), [axis])
                for part in _mirrored(x.shape[axis], before, after, mode)
            )
            x = hlo.concatenate([first, x, last], axis)
    return x


@lowering("MirrorPadGrad")
@in_float32
def mirror_pad_grad(dy: Value, paddings: Value, *, mode: str) -> Value:
    for axis, (before, after) in enumerate(paddings.constant().tolist()):
        length = dy.shape[axis] - before - after
        total = along(dy, axis, slice(before, before + length))
        margins = slice(before), slice(before + length, None)
        for margin, origin in zip(margins, _mirrored(length, before, after, mode), strict=True):
            if origin.start < origin.stop:
                total += pad_axis(
                    hlo.reverse(along(dy, axis, margin), [axis]), axis, origin.start, length - origin.stop
                )
        dy = total
    return dy


@lowering("Tile")
def tile(x: Value, multiples: Value, *, result: StaticType) -> Value:
    shape: list[int] = []
    axes: list[int] = []
    for length, tiled in zip(x.shape, result.shape, strict=True):
        shape += [tiled] if length in (1, tiled) else [tiled // length, length]
        axes.append(len(shape) - 1)
    return hlo.reshape(hlo.broadcast_in_dim(x, shape, axes), result.shape)


@lowering("MatrixBandPart")
def band_part(x: Value, lower: Value, upper: Value) -> Value:
    offsets = hlo.iota(x.shape[-2:], 1, lower.dtype) - hlo.iota(x.shape[-2:], 0, lower.dtype)
    return hlo.select(((lower < 0) | (-offsets <= lower)) & ((upper < 0) | (offsets <= upper)), x, 0)
