"""The sorted table, in LevelDB's format, that a V2 checkpoint's index and a V1 checkpoint are stored as.

A footer points to a block that lists the data blocks. Each block is followed by a compression
type and a checksum, and each key in it gives only what differs from the key before.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from tfg_dialect.errors import TfgError
from tfg_dialect.model.checkpoint.binary import StoredFile, masked_crc32c, read_varint

__all__ = ["MAX_TABLE_BYTES", "Table", "is_table"]

MAX_TABLE_BYTES = 512 << 20
"""What a table may grow to in memory, once decompressed: enough for about a million tensors."""

_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_FOOTER_BYTES = 48
_TRAILER_BYTES = 5
_UNCOMPRESSED, _SNAPPY = 0, 1
_MAX_SNAPPY_RATIO = 22  # Snappy's densest element yields 64 bytes from 3.
_ENTRY_OVERHEAD_BYTES = 200  # Python's objects for one key and value.


def is_table(file: StoredFile) -> bool:
    return file.size >= _FOOTER_BYTES and file.read(file.size - len(_MAGIC), file.size) == _MAGIC


def _read_handle(data: bytes | memoryview, position: int = 0) -> tuple[slice, int]:
    """Where a block lies in the file, and the position after the handle."""
    offset, position = read_varint(data, position)
    size, position = read_varint(data, position)
    return slice(offset, offset + size), position


class Table:
    def __init__(self, file: StoredFile) -> None:
        if not is_table(file):
            raise TfgError("truncated, or not a checkpoint index: it does not end with a table's footer")
        self.file, self._bytes_left = file, MAX_TABLE_BYTES
        footer = file.read(file.size - _FOOTER_BYTES, file.size - len(_MAGIC))
        _, after_unused_metaindex = _read_handle(footer)
        listing, _ = _read_handle(footer, after_unused_metaindex)
        self._spans = [(key, _read_handle(handle)[0]) for key, handle in self._entries(self._block(listing))]
        """Each block, after a key that no key in the block exceeds."""
        self._last_read: tuple[int, dict[bytes, bytes]] = -1, {}

    def get(self, key: bytes) -> bytes | None:
        """Reads only the block that would hold the key, so the table may be of any size."""
        position = bisect_left(self._spans, key, key=lambda entry: entry[0])
        if position == len(self._spans):
            return None
        if self._last_read[0] != position:
            span = self._spans[position][1]
            self._bytes_left = MAX_TABLE_BYTES + span.stop - span.start
            self._last_read = position, dict(self._entries(self._block(span)))
        return self._last_read[1].get(key)

    def read(self) -> dict[bytes, bytes]:
        """Every key and its value, in the order of the keys."""
        table: dict[bytes, bytes] = {}
        last_key, last_stop = None, 0
        for _, span in self._spans:
            if span.start < last_stop:
                raise TfgError(f"damaged: the block at byte {span.start} overlaps the one before")
            last_stop = span.stop
            for key, value in self._entries(self._block(span)):
                if last_key is not None and key <= last_key:
                    raise TfgError(f"damaged: the keys of the block at byte {span.start} are out of order")
                table[key], last_key = value, key
        return table

    def _block(self, span: slice) -> bytes:
        name = f"the block at byte {span.start}"
        if span.stop + _TRAILER_BYTES > self.file.size - _FOOTER_BYTES:
            raise TfgError(f"damaged: {name} runs past the end of the file")
        whole = self.file.read(span.start, span.stop + _TRAILER_BYTES)
        stored, trailer = whole[:-_TRAILER_BYTES], whole[-_TRAILER_BYTES:]
        if masked_crc32c(stored, trailer[:1]) != int.from_bytes(trailer[1:], "little"):
            raise TfgError(f"damaged: {name} does not match its checksum")
        if trailer[0] == _SNAPPY:
            return self._decompress(stored, name)
        if trailer[0] != _UNCOMPRESSED:
            raise TfgError(f"{name} has the unknown compression type {trailer[0]}")
        self._reserve(len(stored))
        return bytes(stored)

    def _decompress(self, stored: memoryview, name: str) -> bytes:
        import cramjam  # Few indexes are compressed, so the others do not pay for the import.

        size, _ = read_varint(stored, 0)
        if size > len(stored) * _MAX_SNAPPY_RATIO:
            raise TfgError(f"damaged: {name} claims to hold {size} bytes in {len(stored)}")
        self._reserve(size)
        try:
            return bytes(cramjam.snappy.decompress_raw(bytes(stored)))
        except cramjam.DecompressionError as error:
            raise TfgError(f"damaged: {name} cannot be decompressed: {error}") from None

    def _entries(self, block: bytes) -> Iterator[tuple[bytes, bytes]]:
        # A block ends with offsets for binary search, then their count. A full scan needs none of them.
        end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
        if end < 0:
            raise TfgError("damaged: a block is too short for its restart points")
        key, position = b"", 0
        while position < end:
            shared, position = read_varint(block, position)
            unshared, position = read_varint(block, position)
            value_size, key_start = read_varint(block, position)
            value_start = key_start + unshared
            position = value_start + value_size
            if shared > len(key) or position > end:
                raise TfgError("damaged: an entry does not fit in its block")
            self._reserve(shared + _ENTRY_OVERHEAD_BYTES)
            key = key[:shared] + block[key_start:value_start]
            yield key, block[value_start:position]

    def _reserve(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise TfgError(f"the index expands to more than the limit of {MAX_TABLE_BYTES} bytes")
