"""A checkpoint's `.index` file: its header, and where each tensor is stored."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.model.checkpoint.binary import map_file
from tfg_dialect.model.checkpoint.slices import SLICE_KEY_PREFIX, Box, slice_key, stored_extents
from tfg_dialect.model.checkpoint.table import is_table, read_table
from tfg_dialect.proto.schemas import Proto, message_class

__all__ = ["MAX_ELEMENTS", "MAX_RANK", "Index", "Piece", "StoredTensor", "parse_message"]

MAX_RANK = 64
"""NumPy's limit."""

MAX_ELEMENTS = 1 << 56
"""Bounds the product of a shape's non-zero sizes, which NumPy must be able to count in bytes."""

_FORMAT_VERSION = 1
_HEADER_KEY = b""


@dataclass(frozen=True)
class Piece:
    """One run of bytes in a data file: a whole tensor, or a slice of one."""

    box: Box
    shard: int
    offset: int
    size: int
    checksum: int


@dataclass(frozen=True)
class StoredTensor:
    dtype: DType
    shape: tuple[int, ...]
    pieces: tuple[Piece, ...]


class Index:
    """Entries are decoded when asked for, so that a bad one does not hide the others."""

    def __init__(self, prefix: Path) -> None:
        path = Path(f"{prefix}.index")
        try:
            file = map_file(path)
        except TfgError as error:
            raise TfgError(f"{error}{_hint_for_missing_index(prefix)}") from None
        self._table = read_table(file)
        self.shard_count: int = self._header().num_shards
        self.keys = {
            key.decode(errors="surrogateescape"): key
            for key in self._table
            if key != _HEADER_KEY and not key.startswith(SLICE_KEY_PREFIX)
        }

    def find(self, key: str) -> StoredTensor:
        if key not in self.keys:
            raise TfgError(f"no such tensor in the checkpoint{did_you_mean(key, self.keys)}")
        entry = self._entry(self.keys[key])
        dtype, shape = _dtype_of(entry), _shape_of(entry)
        if not entry.slices:
            return StoredTensor(dtype, shape, (self._piece(entry, Box.whole(shape)),))
        pieces: list[Piece] = []
        for tensor_slice in entry.slices:
            extents = stored_extents(tensor_slice)
            box = Box.of(extents, shape)
            part = self._entry(slice_key(self.keys[key], extents))
            if (_dtype_of(part), _shape_of(part)) != (dtype, box.shape):
                raise TfgError(f"damaged: the slice {extents} has the wrong type or shape")
            pieces.append(self._piece(part, box))
        return StoredTensor(dtype, shape, tuple(pieces))

    def _header(self) -> Proto:
        if _HEADER_KEY not in self._table:
            raise TfgError("not a checkpoint index: it has no header")
        header = parse_message("tensorflow.BundleHeaderProto", self._table[_HEADER_KEY])
        if header.endianness != header.LITTLE:
            raise TfgError("big-endian checkpoints are not supported")
        if header.version.min_consumer > _FORMAT_VERSION or _FORMAT_VERSION in header.version.bad_consumers:
            raise TfgError(f"needs a newer reader: this one knows version {_FORMAT_VERSION} of the format")
        return header

    def _entry(self, key: bytes) -> Proto:
        if key not in self._table:
            raise TfgError("damaged: one of its slices has no entry")
        return parse_message("tensorflow.BundleEntryProto", self._table[key])

    def _piece(self, entry: Proto, box: Box) -> Piece:
        if not 0 <= entry.shard_id < self.shard_count:
            raise TfgError(f"damaged: it is in shard {entry.shard_id} of {self.shard_count}")
        if entry.offset < 0 or entry.size < 0:
            raise TfgError("damaged: its offset or size is negative")
        return Piece(box, entry.shard_id, entry.offset, entry.size, entry.crc32c)


def parse_message(full_name: str, data: bytes) -> Proto:
    try:
        return message_class(full_name).FromString(data)
    except DecodeError:
        raise TfgError(f"damaged: not a valid {full_name}") from None


def _dtype_of(entry: Proto) -> DType:
    try:
        return DType(entry.dtype).base
    except ValueError:
        raise TfgError(f"unknown element type {entry.dtype}") from None


def _shape_of(entry: Proto) -> tuple[int, ...]:
    shape = tuple(dim.size for dim in entry.shape.dim)
    if len(shape) > MAX_RANK:
        raise TfgError(f"its rank of {len(shape)} is over the limit of {MAX_RANK}")
    if entry.shape.unknown_rank or any(size < 0 for size in shape):
        raise TfgError("damaged: its shape is not fully known")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise TfgError(f"damaged: its shape {list(shape)} is too large")
    return shape


def _hint_for_missing_index(prefix: Path) -> str:
    """Names the usual mistakes: a file or folder given for the prefix, or a V1 checkpoint."""
    if prefix.suffix in (".index", ".meta") or prefix.suffix.startswith(".data-"):
        return f"; give the checkpoint's prefix, {prefix.with_suffix('')}"
    with suppress(OSError, ValueError, TfgError):
        if prefix.is_dir():
            return "; give a checkpoint's prefix, such as FOLDER/variables/variables, and not a folder"
        # V1 has no index: the prefix itself is a table, or each of its shards is.
        shards = (
            path for path in prefix.parent.iterdir() if path.name.startswith(f"{prefix.name}-00000-of-")
        )
        first = next(shards, prefix)
        if is_table(map_file(first)):
            return f"; {first} is a V1 checkpoint, which is not supported: save it again in the V2 format"
    return ""
