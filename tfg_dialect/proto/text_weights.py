"""Replaces large weights in TFG text with short stand-ins while the text is in memory."""

from __future__ import annotations

import binascii
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from tfg_dialect.proto.weights import LEAST_WEIGHT_BYTES, Weights

__all__ = ["digits_of", "read_text_around", "with_weights"]

_BYTES_AT_ONCE = 2**16
_BEFORE_DIGITS = b'value = dense<"0x'
_UPPER_CASE = bytes.maketrans(b"abcdef", b"ABCDEF")


def digits_of(content: bytes | memoryview) -> str:
    return content.hex().upper()


def with_weights(text: str, weights: Weights) -> Iterator[bytes]:
    """The encoded text in pieces, with the digits of each weight in the place of those of its stand-in."""
    position, mark = 0, digits_of(weights.mark)
    while (start := text.find(mark, position)) >= 0:
        yield text[position:start].encode()
        position = text.index('"', start)
        content = weights.content_for(bytes.fromhex(text[start:position]))
        assert content is not None
        for offset in range(0, len(content), _BYTES_AT_ONCE):
            yield binascii.b2a_hex(content[offset : offset + _BYTES_AT_ONCE]).translate(_UPPER_CASE)
    yield text[position:].encode()


def read_text_around(file: BinaryIO, weights: Weights) -> bytes:
    """Reads a text, and moves what looks like a large constant to `weights`. `with_weights` undoes that exactly."""
    text = BytesIO()
    while line := file.readline(_BYTES_AT_ONCE):
        if len(line) == _BYTES_AT_ONCE and (start := line.find(_BEFORE_DIGITS)) >= 0:
            start, line_end = start + len(_BEFORE_DIGITS), file.tell()
            file.seek(line_end - len(line) + start)
            if len(content := _read_digits(file)) >= LEAST_WEIGHT_BYTES:
                line = line[:start] + digits_of(weights.stand_in_for(content)).encode()
            else:
                file.seek(line_end)
        text.write(line)
    return text.getvalue()


def _read_digits(file: BinaryIO) -> bytes:
    """Stops before the next quote. Empty unless there are only digits in upper case up to that."""
    content = BytesIO()
    while block := file.read(_BYTES_AT_ONCE):
        digits, quote, _ = block.partition(b'"')
        if digits != digits.translate(_UPPER_CASE):
            break
        try:
            content.write(binascii.a2b_hex(digits))
        except ValueError:
            break
        if quote:
            file.seek(file.tell() - len(block) + len(digits))
            return content.getvalue()
    return b""
