"""What the index and the data files share: mapping into memory, varints and checksums."""

from __future__ import annotations

import mmap
import stat
from pathlib import Path

import google_crc32c
import numpy as np

from tfg_dialect.errors import TfgError

__all__ = ["map_file", "masked_crc32c", "read_varint"]

_MASK_DELTA = 0xA282EAD8


def map_file(path: Path) -> memoryview:
    """The file's bytes, read-only. The mapping lasts as long as any view of it."""
    try:
        status = path.stat()
        # Opening a pipe would wait for a writer.
        if not stat.S_ISREG(status.st_mode):
            raise TfgError("not a regular file")
        if status.st_size == 0:
            return memoryview(b"")
        with path.open("rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except (OSError, ValueError) as error:
        raise TfgError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None


def masked_crc32c(*parts: bytes | memoryview) -> int:
    """The CRC32C of the parts end to end, rotated and offset as TensorFlow stores it."""
    crc = 0
    for part in parts:
        # The library refuses a memoryview, but reads an array in place.
        crc = google_crc32c.extend(crc, np.frombuffer(part, np.uint8))
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def read_varint(data: bytes | memoryview, position: int) -> tuple[int, int]:
    """The number at `position`, and the position after it."""
    value = 0
    for shift in range(0, 64, 7):
        if position >= len(data):
            break
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise TfgError("damaged: a length or offset has no end")
