"""What the index and the data files share: reading, varints and checksums."""

from __future__ import annotations

import stat
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

import google_crc32c

from tfg_dialect.errors import TfgError
from tfg_dialect.lazy_numpy import np
from tfg_dialect.proto.wire import varint_at

__all__ = ["StoredFile", "masked_crc32c", "read_varint"]

_MASK_DELTA = 0xA282EAD8


class StoredFile:
    """A file that is open only while it is read, and is never mapped into memory.

    Windows refuses to replace a file that is open or mapped, and a model may be written over its own input.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading():
            status = path.stat()
        # Opening a pipe would wait for a writer.
        if not stat.S_ISREG(status.st_mode):
            raise TfgError("not a regular file")
        self.size = status.st_size

    def read(self, start: int, stop: int) -> memoryview:
        buffer = np.empty(stop - start, np.uint8).data  # NumPy aligns it for every element type.
        with _reading(), self.path.open("rb") as file:
            file.seek(start)
            if file.readinto(buffer) != len(buffer):
                raise TfgError("truncated while it was being read")
        return buffer


@contextmanager
def _reading() -> Generator[None]:
    try:
        yield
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
    try:
        return varint_at(data, position)
    except (IndexError, ValueError):
        raise TfgError("damaged: a length or offset is cut short or too long") from None
