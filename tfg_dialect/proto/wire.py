"""Protobuf's wire format, for the few places where going through a message would copy weights or be slow."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

__all__ = ["Chunk", "Field", "field_at", "field_head", "varint_at", "whole_fields_end"]

Chunk = bytes | memoryview

_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_MAX_VARINT_BITS = 70


class Field(NamedTuple):
    """Its number, and where its value starts and ends."""

    number: int
    start: int
    end: int


def _varint(number: int) -> bytes:
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])


@lru_cache(maxsize=4096)
def field_head(number: int, length: int) -> bytes:
    """What stands before a string or a message of `length` bytes."""
    return _varint(number << 3 | _DELIMITED) + _varint(length)


def varint_at(encoded: Chunk, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it. Raises as `field_at` does."""
    number = 0
    for shift in range(0, _MAX_VARINT_BITS, 7):
        byte = encoded[position]
        number, position = number | (byte & 0x7F) << shift, position + 1
        if byte < 0x80:
            return number, position
    raise ValueError("a number has no end")


def field_at(encoded: bytes, position: int) -> Field:
    """Its value may reach past the end of `encoded`.

    Raises:
        IndexError: `encoded` ends before the field's length is known.
        ValueError: This is a group, or no field at all.
    """
    tag, start = varint_at(encoded, position)
    number, kind = tag >> 3, tag & 7
    if kind == _DELIMITED:
        length, start = varint_at(encoded, start)
        return Field(number, start, start + length)
    if kind == _VARINT:
        return Field(number, start, varint_at(encoded, start)[1])
    if kind not in _FIXED_SIZES:
        raise ValueError(f"a field is of kind {kind}")
    return Field(number, start, start + _FIXED_SIZES[kind])


def whole_fields_end(encoded: bytes, position: int, limit: int) -> int:
    """Passes over the fields from `position` that end by `limit`, and says where the last of them ends."""
    try:
        while position < limit:
            # Most fields are short, and a graph may have millions.
            if encoded[position] & 0x87 == _DELIMITED and (length := encoded[position + 1]) < 0x80:
                end = position + 2 + length
            else:
                end = field_at(encoded, position).end
            if end > limit:
                break
            position = end
    except IndexError:
        pass
    return position
