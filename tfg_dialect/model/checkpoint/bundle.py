"""A checkpoint as a whole: an index, and the data files that it points into."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, KeysView, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, within
from tfg_dialect.model.checkpoint.binary import map_file
from tfg_dialect.model.checkpoint.index import Index, Piece, parse_message
from tfg_dialect.model.checkpoint.payload import decode_payload
from tfg_dialect.model.checkpoint.slices import assemble, parse_slice_spec
from tfg_dialect.proto.schemas import Proto

__all__ = ["OBJECT_GRAPH_KEY", "Checkpoint", "TensorInfo"]

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"


@dataclass(frozen=True)
class TensorInfo:
    dtype: DType
    shape: tuple[int, ...]
    byte_size: int
    """What the tensor takes in the data files. For strings, that includes their lengths."""


class Checkpoint:
    """The tensors in `PREFIX.index` and `PREFIX.data-*`.

        checkpoint = Checkpoint("saved_model/variables/variables")
        weights = {key: checkpoint.read(key) for key in checkpoint}

    A data file is opened when a tensor in it is first read, and stays mapped while this object or an
    array from it lives. Until then it may be renamed or deleted, but must not be overwritten in place.

    A missing or damaged file raises a `TfgError`, and so do V1 and big-endian checkpoints.
    """

    def __init__(self, prefix: str | os.PathLike[str]) -> None:
        self.prefix = Path(prefix)
        self._index_name = f"{self.prefix}.index"
        with within(self._index_name):
            self._index = Index(self.prefix)
        self._mapped_shards: dict[int, memoryview] = {}

    def __contains__(self, key: object) -> bool:
        return key in self._index.keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._index.keys)

    def keys(self) -> KeysView[str]:
        """The tensors' names, sorted. A partitioned variable appears once."""
        return self._index.keys.keys()

    def info(self, key: str) -> TensorInfo:
        """What the index says about a tensor. No data file is opened."""
        with within(f"{self._index_name}: {key}"):
            tensor = self._index.find(key)
        return TensorInfo(tensor.dtype, tensor.shape, sum(piece.size for piece in tensor.pieces))

    def read(self, key: str, shape_and_slice: str = "") -> np.ndarray:
        """A tensor, read-only, with its checksums verified. Variant tensors are refused.

        `shape_and_slice` picks a part as RestoreV2 does: `"10 4 2,3:-"` is rows 2 to 4 of a 10x4 tensor,
        however it was partitioned when saved.

        Numbers are a view of the mapped file, unless they come from several stored slices. TensorFlow
        does not pad between tensors, so the view may be unaligned. Strings are `bytes` in an object array.
        """
        place = f"{self._index_name}: {key}"
        with within(place):
            tensor = self._index.find(key)
            if not tensor.dtype.is_numeric and tensor.dtype is not DType.STRING:
                raise TfgError(f"{tensor.dtype} tensors are not supported, only numbers and strings")
            wanted = parse_slice_spec(shape_and_slice, tensor.shape)
        pieces = [piece for piece in tensor.pieces if piece.box == wanted or (piece.box & wanted).size]
        self._check_bounds(key, pieces)
        arrays = [(piece.box, self._decode(key, piece, tensor.dtype)) for piece in pieces]
        with within(place):
            array = assemble(wanted, arrays, tensor.dtype.numpy)
        array.flags.writeable = False
        return array

    def object_graph(self) -> Proto | None:
        """The `TrackableObjectGraph` that ties objects to keys. TF1's name-based checkpoints have none."""
        if OBJECT_GRAPH_KEY not in self:
            return None
        stored = self.read(OBJECT_GRAPH_KEY)
        with within(f"{self._index_name}: {OBJECT_GRAPH_KEY}"):
            if stored.dtype != object or stored.shape:
                raise TfgError("damaged: not a single string")
            return parse_message("tensorflow.TrackableObjectGraph", stored.item())

    def _check_bounds(self, key: str, pieces: Sequence[Piece]) -> None:
        claimed: Counter[int] = Counter()
        for piece in pieces:
            with within(f"{self._shard_path(piece.shard)}: {key}"):
                available = len(self._shard(piece.shard))
                end = piece.offset + piece.size
                if end > available:
                    raise TfgError(f"truncated: the tensor ends at byte {end}, but the file has {available}")
                # Slices that shared their bytes could make a huge tensor out of a small file.
                claimed[piece.shard] += piece.size
                if claimed[piece.shard] > available:
                    raise TfgError(f"damaged: the tensor's slices claim more than the {available} bytes here")

    def _decode(self, key: str, piece: Piece, dtype: DType) -> np.ndarray:
        with within(f"{self._shard_path(piece.shard)}: {key}"):
            data = self._shard(piece.shard)[piece.offset : piece.offset + piece.size]
            return decode_payload(data, dtype, piece.box.shape, piece.checksum)

    def _shard(self, shard: int) -> memoryview:
        if shard not in self._mapped_shards:
            self._mapped_shards[shard] = map_file(Path(self._shard_path(shard)))
        return self._mapped_shards[shard]

    def _shard_path(self, shard: int) -> str:
        # Only two numbers come from the index, so the name cannot leave the prefix's folder.
        return f"{self.prefix}.data-{shard:05d}-of-{self._index.shard_count:05d}"
