"""Rectangular parts of a tensor: how they are spelled, keyed in the index, and put together."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tfg_dialect.errors import TfgError
from tfg_dialect.lazy_numpy import np
from tfg_dialect.proto.schemas import Proto

__all__ = ["SLICE_KEY_PREFIX", "Box", "assemble", "parse_slice_spec", "slice_key", "stored_extents"]

SLICE_KEY_PREFIX = b"\0"

_WHOLE = -1  # The length of an extent that spans its dimension.
_NUMBER = r"[0-9]{1,19}"
_EXTENT = rf"(?:-|{_NUMBER},{_NUMBER})"
_SPEC = re.compile(rf"((?:{_NUMBER} )+)({_EXTENT}(?::{_EXTENT})*)")

Extents = Sequence[tuple[int, int]]
"""A start and a length for each dimension."""


@dataclass(frozen=True)
class Box:
    """The indices that a slice takes in each dimension."""

    ranges: tuple[range, ...]

    @staticmethod
    def whole(shape: Sequence[int]) -> Box:
        return Box(tuple(map(range, shape)))

    @staticmethod
    def of(extents: Extents, shape: Sequence[int]) -> Box:
        if len(extents) != len(shape):
            raise TfgError(f"a slice of rank {len(extents)} does not fit the shape {list(shape)}")
        ranges: list[range] = []
        for (start, length), size in zip(extents, shape, strict=True):
            stop = size if length == _WHOLE else start + length
            if not 0 <= start <= stop <= size:
                raise TfgError(f"the slice {start},{length} lies outside the shape {list(shape)}")
            ranges.append(range(start, stop))
        return Box(tuple(ranges))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __and__(self, other: Box) -> Box:
        pairs = zip(self.ranges, other.ranges, strict=True)
        return Box(tuple(range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs))

    def view(self, array: np.ndarray, outer: Box) -> np.ndarray:
        """This box's part of `array`, which holds the elements of `outer`."""
        pairs = zip(self.ranges, outer.ranges, strict=True)
        # The ellipsis keeps a scalar an array.
        return array[*(slice(a.start - b.start, a.stop - b.start) for a, b in pairs), ...]


def parse_slice_spec(spec: str, shape: Sequence[int]) -> Box:
    """The part of a tensor of this shape that one of RestoreV2's `shape_and_slices` names."""
    if not spec:
        return Box.whole(shape)
    match = _SPEC.fullmatch(spec)
    if match is None:
        raise TfgError(f"{spec!r} is not a shape and a slice, such as '10 4 0,5:-'")
    declared = [int(size) for size in match[1].split()]
    if declared != list(shape):
        raise TfgError(f"{spec!r} is a slice of the shape {declared}, but the tensor has {list(shape)}")
    pairs = ((0, _WHOLE) if text == "-" else text.split(",") for text in match[2].split(":"))
    return Box.of([(int(start), int(length)) for start, length in pairs], shape)


def stored_extents(tensor_slice: Proto) -> Extents:
    return [(each.start, each.length if each.HasField("length") else _WHOLE) for each in tensor_slice.extent]


def slice_key(key: bytes, extents: Extents) -> bytes:
    """The key that a slice's own entry has in the index, in TensorFlow's order-preserving code."""
    escaped = b"\0\xff".join(part.replace(b"\xff", b"\xff\0") for part in key.split(b"\0"))
    rank = bytes([1, len(extents)]) if extents else b"\0"
    numbers = b"".join(_ordered_signed(number) for extent in extents for number in extent)
    return SLICE_KEY_PREFIX + escaped + b"\0\x01" + rank + numbers


def _ordered_signed(number: int) -> bytes:
    """Big-endian two's complement, with one leading bit flipped for each byte of its width."""
    width = max(number, ~number).bit_length() // 7 + 1
    marker = ((1 << width) - 1) << 7 * width
    return ((number % (1 << 8 * width)) ^ marker).to_bytes(width, "big")


def assemble(wanted: Box, pieces: Sequence[tuple[Box, np.ndarray]], dtype: np.dtype) -> np.ndarray:
    """The elements of `wanted`, from the pieces that meet it. If one piece has them all, a view of it."""
    # Counting first keeps the allocation within what the pieces really hold.
    found = sum((box & wanted).size for box, _ in pieces)
    if found < wanted.size:
        raise TfgError(f"the stored slices hold only {found} of the {wanted.size} elements asked for")
    if len(pieces) == 1:
        box, array = pieces[0]
        return wanted.view(array, box)
    result, filled = np.empty(wanted.shape, dtype), np.zeros(wanted.shape, bool)
    for box, array in pieces:
        common = box & wanted
        if common.view(filled, wanted).any():
            raise TfgError("damaged: the stored slices overlap")
        common.view(filled, wanted)[...] = True
        common.view(result, wanted)[...] = common.view(array, box)
    return result
