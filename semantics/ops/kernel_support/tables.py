"""A lookup table at run time."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.values import Resource

__all__ = ["Table", "flat_items"]


@dataclass(eq=False)
class Table(Resource):
    """Keys and values are Python scalars, or flat tuples of them. An immutable table starts without entries."""

    key_dtype: DType
    value_dtype: DType
    entries: dict[Any, Any] | None = None
    is_mutable: bool = False
    value_shape: tuple[int, ...] = ()
    key_shape: tuple[int, ...] = ()
    reserved_keys: tuple[Any, ...] = ()
    """Those with which a dense table marks its empty and deleted buckets."""

    def batch_shape(self, keys: Array) -> tuple[int, ...]:
        require(keys.dtype == self.key_dtype.numpy, f"the keys are {self.key_dtype}, not {keys.dtype}")
        batch = keys.shape[: keys.ndim - len(self.key_shape)]
        require(batch + self.key_shape == keys.shape, f"keys {keys.shape} do not end in {self.key_shape}")
        return batch

    def usable_keys(self, keys: Array) -> list[Any]:
        count, found = math.prod(self.batch_shape(keys)), flat_items(keys, self.key_shape)
        if self.reserved_keys:
            require(count == (len(keys) if keys.ndim else 1), "a dense table takes one batch axis")
            require(not set(found) & set(self.reserved_keys), "a key is the empty or the deleted key")
        return found

    def pairs(self, keys: Array, values: Array) -> list[tuple[Any, Any]]:
        require(
            values.dtype == self.value_dtype.numpy, f"the values are {self.value_dtype}, not {values.dtype}"
        )
        require(values.shape == self.batch_shape(keys) + self.value_shape, "the values do not fit the keys")
        return list(zip(self.usable_keys(keys), flat_items(values, self.value_shape), strict=True))

    def changeable_entries(self) -> dict[Any, Any]:
        if not self.is_mutable or self.entries is None:
            raise KernelError("the table is immutable")
        return self.entries

    def contents(self) -> list[Array]:
        entries = sorted((self.entries or {}).items())
        return [
            np.array([key for key, _ in entries], self.key_dtype.numpy).reshape(
                len(entries), *self.key_shape
            ),
            np.array([value for _, value in entries], self.value_dtype.numpy).reshape(
                len(entries), *self.value_shape
            ),
        ]


def flat_items(x: Array, item_shape: tuple[int, ...]) -> list[Any]:
    limit_elements(x.shape)
    if not item_shape:
        return x.ravel().tolist()
    return [*map(tuple, x.reshape(-1, math.prod(item_shape)).tolist())]
