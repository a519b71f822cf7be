"""A checkpoint as a whole, of either format."""

from __future__ import annotations

import os
from collections.abc import Iterator, KeysView
from dataclasses import dataclass
from pathlib import Path

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, within
from tfg_dialect.lazy_numpy import np
from tfg_dialect.model.checkpoint.index import parse_message
from tfg_dialect.model.checkpoint.locating import has_index, v1_files
from tfg_dialect.model.checkpoint.slices import assemble, parse_slice_spec
from tfg_dialect.model.checkpoint.v1 import V1Files
from tfg_dialect.model.checkpoint.v2 import Bundle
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
    """The tensors in `PREFIX.index` and `PREFIX.data-*`, or else in the V1 files `PREFIX` or `PREFIX-*-of-*`.

        checkpoint = Checkpoint("saved_model/variables/variables")
        weights = {key: checkpoint.read(key) for key in checkpoint}

    A missing or damaged file raises a `TfgError`, and so does a big-endian checkpoint.
    """

    def __init__(self, prefix: str | os.PathLike[str]) -> None:
        self.prefix = Path(prefix)
        self._store: Bundle | V1Files
        if not has_index(self.prefix) and (files := v1_files(self.prefix)):
            self._name, self._store = str(self.prefix), V1Files(files)
        else:
            self._name = f"{self.prefix}.index"
            with within(self._name):
                self._store = Bundle(self.prefix)

    def __contains__(self, key: object) -> bool:
        return key in self._store.keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._store.keys)

    def keys(self) -> KeysView[str]:
        """The tensors' names, sorted. A partitioned variable appears once."""
        return self._store.keys.keys()

    def info(self, key: str) -> TensorInfo:
        """A tensor's type and size. Its elements are not read."""
        with within(f"{self._name}: {key}"):
            tensor = self._store.find(key)
        return TensorInfo(tensor.dtype, tensor.shape, tensor.byte_size)

    def read(self, key: str, shape_and_slice: str = "") -> np.ndarray:
        """A tensor, read-only, with its checksums verified. Variant tensors are refused.

        `shape_and_slice` picks a part as RestoreV2 does: `"10 4 2,3:-"` is rows 2 to 4 of a 10x4 tensor,
        however it was partitioned when saved.

        Strings are `bytes` in an object array.
        """
        place = f"{self._name}: {key}"
        with within(place):
            tensor = self._store.find(key)
            if not tensor.dtype.is_numeric and tensor.dtype is not DType.STRING:
                raise TfgError(f"{tensor.dtype} tensors are not supported, only numbers and strings")
            wanted = parse_slice_spec(shape_and_slice, tensor.shape)
        arrays = self._store.read(key, wanted)
        with within(place):
            array = assemble(wanted, arrays, tensor.dtype.numpy)
        array.flags.writeable = False
        return array

    def object_graph(self) -> Proto | None:
        """The `TrackableObjectGraph` that ties objects to keys. TF1's name-based checkpoints have none."""
        if OBJECT_GRAPH_KEY not in self:
            return None
        stored = self.read(OBJECT_GRAPH_KEY)
        with within(f"{self._name}: {OBJECT_GRAPH_KEY}"):
            if stored.dtype != object or stored.shape:
                raise TfgError("damaged: not a single string")
            return parse_message("tensorflow.TrackableObjectGraph", stored.item())
