"""A checkpoint's `.index` file: its header, and where each tensor is stored."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import DecodeError

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.model.checkpoint.binary import StoredFile
from tfg_dialect.model.checkpoint.slices import SLICE_KEY_PREFIX, Box, slice_key, stored_extents
from tfg_dialect.model.checkpoint.table import Table
from tfg_dialect.proto.schemas import Proto, message_class

__all__ = [
    "MAX_ELEMENTS",
    "MAX_RANK",
    "Index",
    "Piece",
    "StoredTensor",
    "check_version",
    "dtype_of",
    "parse_message",
    "shape_of",
]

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

    @property
    def byte_size(self) -> int:
        return sum(piece.size for piece in self.pieces)


class Index:
    """Entries are decoded when asked for, so that a bad one does not hide the others."""

    def __init__(self, prefix: Path) -> None:
        path = Path(f"{prefix}.index")
        try:
            file = StoredFile(path)
        except TfgError as error:
            raise TfgError(f"{error}{_hint_for_missing_index(prefix)}") from None
        self._table = Table(file).read()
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
        dtype, shape = dtype_of(entry.dtype), shape_of(entry.shape)
        if not entry.slices:
            return StoredTensor(dtype, shape, (self._piece(entry, Box.whole(shape)),))
        pieces: list[Piece] = []
        for tensor_slice in entry.slices:
            extents = stored_extents(tensor_slice)
            box = Box.of(extents, shape)
            part = self._entry(slice_key(self.keys[key], extents))
            if (dtype_of(part.dtype), shape_of(part.shape)) != (dtype, box.shape):
                raise TfgError(f"damaged: the slice {extents} has the wrong type or shape")
            pieces.append(self._piece(part, box))
        return StoredTensor(dtype, shape, tuple(pieces))

    def _header(self) -> Proto:
        if _HEADER_KEY not in self._table:
            raise TfgError("not a checkpoint index: it has no header")
        header = parse_message("tensorflow.BundleHeaderProto", self._table[_HEADER_KEY])
        if header.endianness != header.LITTLE:
            raise TfgError("big-endian checkpoints are not supported")
        check_version(header.version)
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


def check_version(version: Proto) -> None:
    if version.min_consumer > _FORMAT_VERSION or _FORMAT_VERSION in version.bad_consumers:
        raise TfgError(f"needs a newer reader: this one knows version {_FORMAT_VERSION} of the format")


def dtype_of(number: int) -> DType:
    try:
        return DType(number).base
    except ValueError:
        raise TfgError(f"unknown element type {number}") from None


def shape_of(stored: Proto) -> tuple[int, ...]:
    shape = tuple(dim.size for dim in stored.dim)
    if len(shape) > MAX_RANK:
        raise TfgError(f"its rank of {len(shape)} is over the limit of {MAX_RANK}")
    if stored.unknown_rank or any(size < 0 for size in shape):
        raise TfgError("damaged: its shape is not fully known")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise TfgError(f"damaged: its shape {list(shape)} is too large")
    return shape


def _hint_for_missing_index(prefix: Path) -> str:
    """Names the usual mistakes: a file or folder given for the prefix."""
    if prefix.suffix in (".index", ".meta") or prefix.suffix.startswith(".data-"):
        return f"; give the checkpoint's prefix, {prefix.with_suffix('')}"
    if os.path.isdir(prefix):  # noqa: PTH112 (it does not raise)
        return "; give a checkpoint's prefix, such as FOLDER/variables/variables, and not a folder"
    return ""
