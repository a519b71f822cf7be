"""Tensors of strings, which hold `bytes` that need not be valid UTF-8."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.limits import limit_items

__all__ = ["characters", "map_words", "parse_number", "raw", "string_array", "words"]

_CHARACTER = re.compile(rb".[\x80-\xbf]*", re.DOTALL)
_INTEGER = re.compile(rb"[-+]?[0-9]+")
_FLOAT = re.compile(rb"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)


def raw(attribute: str) -> bytes:
    """The bytes of a string attribute."""
    return attribute.encode("utf-8", "surrogateescape")


def words(x: Array) -> list[Any]:
    """The elements as a flat list. A splat may stand for more of them than fit in memory."""
    limit_items(x.size)
    return x.ravel().tolist()


def string_array(items: Iterable[bytes]) -> Array:
    return np.array(list(items), object)


def map_words(function: Callable[[Any], Any], x: Array, dtype: Any = object) -> Array:
    return np.array([function(word) for word in words(x)], dtype).reshape(x.shape)


def characters(word: bytes) -> list[bytes]:
    """Cuts before each byte that does not continue a UTF-8 character."""
    return _CHARACTER.findall(word)


def parse_number(word: bytes, dtype: DType) -> int | float:
    """Takes less than Python does: no underscores, and no digits but ASCII's."""
    text, complaint = word.strip(), f"{word[:50]!r} is not a valid {dtype}"
    if dtype.is_integer:
        limits = np.iinfo(dtype.numpy)
        require(_INTEGER.fullmatch(text) and (limits.min < 0 or text[:1] != b"-"), complaint)
        require(limits.min <= int(text) <= limits.max, complaint)
        return int(text)
    if text.lower().lstrip(b"+-").startswith((b"0x", b"nan(")):
        raise Unsupported("hexadecimal floats and the payloads of NaNs are not implemented")
    require(_FLOAT.fullmatch(text), complaint)
    return _for_single_precision(text) if dtype is DType.FLOAT32 else float(text)


def _for_single_precision(text: bytes) -> float:
    """The nearest double may lie halfway between two float32s when the text does not. This moves it off the tie."""
    value = float(text)
    below, above = math.nextafter(value, -math.inf), math.nextafter(value, math.inf)
    if not math.isfinite(value) or np.float32(below) == np.float32(above):
        return value
    stated = Decimal(text.decode())
    return value if stated == value else below if stated < value else above
