"""Today's format, the tensor bundle: an index, and the data files that it points into."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from tfg_dialect.errors import TfgError, within
from tfg_dialect.lazy_numpy import np
from tfg_dialect.model.checkpoint.binary import StoredFile
from tfg_dialect.model.checkpoint.index import Index
from tfg_dialect.model.checkpoint.payload import decode_payload
from tfg_dialect.model.checkpoint.slices import Box

__all__ = ["Bundle"]


class Bundle(Index):
    def __init__(self, prefix: Path) -> None:
        super().__init__(prefix)
        self._prefix = prefix

    def read(self, key: str, wanted: Box) -> list[tuple[Box, np.ndarray]]:
        """The stored pieces that meet `wanted`."""
        tensor, claimed, arrays = self.find(key), Counter[int](), list[tuple[Box, np.ndarray]]()
        for piece in tensor.pieces:
            if piece.box != wanted and not (piece.box & wanted).size:
                continue
            # Only two numbers come from the index, so the name cannot leave the prefix's folder.
            path = Path(f"{self._prefix}.data-{piece.shard:05d}-of-{self.shard_count:05d}")
            with within(f"{path}: {key}"):
                file, end = StoredFile(path), piece.offset + piece.size
                if end > file.size:
                    raise TfgError(f"truncated: the tensor ends at byte {end}, but the file has {file.size}")
                # Slices that shared their bytes could make a huge tensor out of a small file.
                claimed[piece.shard] += piece.size
                if claimed[piece.shard] > file.size:
                    raise TfgError(f"damaged: the tensor's slices claim more than the {file.size} bytes here")
                data = file.read(piece.offset, end)
                arrays.append(
                    (piece.box, decode_payload(data, tensor.dtype, piece.box.shape, piece.checksum))
                )
        return arrays
