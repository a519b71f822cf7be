"""Writes arrays as a `.npz` file."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Mapping
from typing import Any

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import MAX_TENSOR_BYTES
from tfg_dialect.lazy_numpy import np

__all__ = ["npz_bytes"]


def npz_bytes(arrays: Mapping[str, Any]) -> bytes:
    """Strings become NumPy's bytes, and types that NumPy lacks become float32, so that no pickle is needed."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            if not isinstance(array, np.ndarray):
                raise TfgError(f"'{name}' is a resource or a tensor list, which cannot be written")
            if 0 in array.strides and array.nbytes > MAX_TENSOR_BYTES:
                raise TfgError(
                    f"'{name}' is stored as repeated values, and would take over 2 GiB when spelled out"
                )
            if array.dtype == object:
                array = array.astype(bytes)
            elif array.dtype.type.__module__ != "numpy":
                array = array.astype(np.float32)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return content.getvalue()
