"""The bytes of one stored tensor, checked and turned into an array."""

from __future__ import annotations

import math
import struct
from itertools import accumulate, pairwise

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.lazy_numpy import np
from tfg_dialect.model.checkpoint.binary import masked_crc32c, read_varint

__all__ = ["decode_payload"]

_CHECKSUM_BYTES = 4


def decode_payload(data: memoryview, dtype: DType, shape: tuple[int, ...], checksum: int) -> np.ndarray:
    """Numbers are a view of `data`; strings are copied out of it."""
    count = math.prod(shape)
    if dtype is DType.STRING:
        return _decode_strings(data, count, checksum).reshape(shape)
    needed = count * dtype.numpy.itemsize
    if len(data) != needed:
        raise TfgError(f"damaged: {dtype} of shape {list(shape)} takes {needed} bytes, not {len(data)}")
    _verify(checksum, data)
    return np.frombuffer(data, dtype.numpy).reshape(shape)


def _decode_strings(data: memoryview, count: int, checksum: int) -> np.ndarray:
    """The layout is each length as a varint, a checksum of the lengths, then the strings end to end."""
    if count == 0 and not data:
        return np.empty(0, object)
    if count + _CHECKSUM_BYTES > len(data):
        raise TfgError(f"damaged: {count} strings do not fit in {len(data)} bytes")
    lengths: list[int] = []
    # Checksums cover the lengths as fixed-width integers, not as they are stored.
    fixed_width = bytearray()
    position = 0
    for _ in range(count):
        length, position = read_varint(data, position)
        if length > len(data):
            raise TfgError(f"damaged: a string of {length} bytes does not fit in {len(data)}")
        lengths.append(length)
        fixed_width += struct.pack("<Q" if length >> 32 else "<I", length)
    text_start = position + _CHECKSUM_BYTES
    if masked_crc32c(memoryview(fixed_width)) != int.from_bytes(data[position:text_start], "little"):
        raise TfgError("damaged: the strings' lengths do not match their checksum")
    if text_start + sum(lengths) != len(data):
        raise TfgError(f"damaged: the strings' lengths do not add up to the {len(data)} bytes stored")
    _verify(checksum, memoryview(fixed_width), data[position:])
    spans = pairwise(accumulate(lengths, initial=text_start))
    return np.fromiter((bytes(data[start:stop]) for start, stop in spans), object, count)


def _verify(checksum: int, *parts: memoryview) -> None:
    if masked_crc32c(*parts) != checksum:
        raise TfgError("damaged: the data does not match its checksum")
