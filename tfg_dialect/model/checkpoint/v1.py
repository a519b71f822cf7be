"""The format of TensorFlow before 0.12, which has no index.

Each file is a table. Its first entry lists the slices that the file holds, and each other entry is one of them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.ir.tensor_protos import decode_tensor, stated_count
from tfg_dialect.lazy_numpy import np
from tfg_dialect.model.checkpoint.binary import StoredFile
from tfg_dialect.model.checkpoint.index import check_version, dtype_of, parse_message, shape_of
from tfg_dialect.model.checkpoint.slices import Box, slice_key, stored_extents
from tfg_dialect.model.checkpoint.table import Table

__all__ = ["V1Files"]

_MESSAGE = "tensorflow.SavedTensorSlices"


@dataclass(frozen=True)
class _Slice:
    box: Box
    table: Table
    key: bytes


@dataclass(frozen=True)
class _SlicedTensor:
    dtype: DType
    shape: tuple[int, ...]
    slices: tuple[_Slice, ...] = ()

    @property
    def byte_size(self) -> int:
        """The length of a string is not known without reading it, so it counts as a pointer."""
        has_elements = self.dtype.is_numeric or self.dtype is DType.STRING
        return math.prod(self.shape) * self.dtype.numpy.itemsize if has_elements else 0


class V1Files:
    """The slices of one tensor may be spread over several files."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._tensors: dict[str, _SlicedTensor] = {}
        for file in files:
            with within(file):
                self._list_slices(Table(StoredFile(file)))
        self.keys = dict.fromkeys(sorted(self._tensors))

    def _list_slices(self, table: Table) -> None:
        if (listing := table.get(b"")) is None:
            raise TfgError("not a V1 checkpoint: it has no list of tensors")
        meta = parse_message(_MESSAGE, listing).meta
        check_version(meta.versions)
        for stored in meta.tensor:
            with within(stored.name):
                dtype, shape = dtype_of(stored.type), shape_of(stored.shape)
                known = self._tensors.get(stored.name, _SlicedTensor(dtype, shape))
                if (known.dtype, known.shape) != (dtype, shape):
                    raise TfgError("damaged: another shard gives it another type or shape")
                slices = (
                    _Slice(Box.of(extents, shape), table, slice_key(stored.name.encode(), extents))
                    for extents in map(stored_extents, stored.slice)
                )
                self._tensors[stored.name] = replace(known, slices=(*known.slices, *slices))

    def find(self, key: str) -> _SlicedTensor:
        if key not in self._tensors:
            raise TfgError(f"no such tensor in the checkpoint{did_you_mean(key, self.keys)}")
        return self._tensors[key]

    def read(self, key: str, wanted: Box) -> list[tuple[Box, np.ndarray]]:
        """The stored slices that meet `wanted`."""
        tensor, arrays = self.find(key), list[tuple[Box, np.ndarray]]()
        for part in tensor.slices:
            if part.box == wanted or (part.box & wanted).size:
                with within(f"{part.table.file.path}: {key}"):
                    arrays.append((part.box, _decode(part, tensor.dtype)))
        return arrays


def _decode(part: _Slice, dtype: DType) -> np.ndarray:
    if (entry := part.table.get(part.key)) is None:
        raise TfgError("damaged: one of its slices has no entry")
    # The entry has only the elements. A TensorProto would repeat the last of too few, so they are counted.
    proto = parse_message(_MESSAGE, entry).data.data
    if (count := stated_count(proto, dtype)) != part.box.size:
        raise TfgError(f"damaged: a slice of {part.box.size} elements holds {count}")
    proto.dtype = dtype
    proto.ClearField("tensor_shape")
    proto.tensor_shape.dim.add(size=count)
    return decode_tensor(proto).numpy().reshape(part.box.shape)
