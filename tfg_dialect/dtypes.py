"""TensorFlow's element types, and how NumPy holds them."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

from tfg_dialect.errors import TfgError
from tfg_dialect.lazy_numpy import np

__all__ = ["DType"]

_REF_OFFSET = 100


class DType(IntEnum):
    """The numbers are those of TensorFlow's `DataType`. `ref` gives a type's reference twin."""

    INVALID = 0
    FLOAT32 = 1
    FLOAT64 = 2
    INT32 = 3
    UINT8 = 4
    INT16 = 5
    INT8 = 6
    STRING = 7
    COMPLEX64 = 8
    INT64 = 9
    BOOL = 10
    QINT8 = 11
    QUINT8 = 12
    QINT32 = 13
    BFLOAT16 = 14
    QINT16 = 15
    QUINT16 = 16
    UINT16 = 17
    COMPLEX128 = 18
    FLOAT16 = 19
    RESOURCE = 20
    VARIANT = 21
    UINT32 = 22
    UINT64 = 23
    FLOAT8_E5M2 = 24
    FLOAT8_E4M3FN = 25
    FLOAT8_E4M3FNUZ = 26
    FLOAT8_E4M3B11FNUZ = 27
    FLOAT8_E5M2FNUZ = 28
    INT4 = 29
    UINT4 = 30
    INT2 = 31
    UINT2 = 32
    FLOAT4_E2M1FN = 33

    @classmethod
    def _missing_(cls, value: object) -> DType | None:
        """Reference types are members made on first use, so that iteration lists the plain ones only."""
        if not isinstance(value, int) or not _REF_OFFSET < value <= _REF_OFFSET + max(cls):
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = f"{cls(value - _REF_OFFSET).name}_REF", value
        cls._value2member_map_[value] = member
        return member

    def __str__(self) -> str:
        return self._name_.lower()

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    @cached_property
    def is_ref(self) -> bool:
        return self > _REF_OFFSET

    @cached_property
    def base(self) -> DType:
        """The type without its reference."""
        return DType(self - _REF_OFFSET) if self.is_ref else self

    @cached_property
    def ref(self) -> DType:
        return DType(self.base + _REF_OFFSET)

    @cached_property
    def is_floating(self) -> bool:
        return "FLOAT" in self.name

    @cached_property
    def is_complex(self) -> bool:
        return self.name.startswith("COMPLEX")

    @cached_property
    def is_inexact(self) -> bool:
        """Floating or complex, as for NumPy's `inexact`."""
        return self.is_floating or self.is_complex

    @cached_property
    def is_integer(self) -> bool:
        return self.name.startswith(("INT", "UINT"))

    @cached_property
    def is_quantized(self) -> bool:
        return self.name.startswith("Q")

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every element has the same size in bytes. Booleans count."""
        return self.base not in (DType.INVALID, DType.STRING, DType.RESOURCE, DType.VARIANT)

    @cached_property
    def byte_size(self) -> int:
        """What one element of a numeric type takes. An element of fewer than 8 bits takes a whole byte."""
        bits = re.search(r"[0-9]+", self.name)
        return max(int(bits[0]) // 8, 1) if bits else 1

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """Quantized types are held as plain integers; strings (`bytes`), resources and variants as objects."""
        name = str(self.base).removeprefix("q")
        if not self.is_numeric or hasattr(np, name):
            return np.dtype(name if self.is_numeric else object)
        import ml_dtypes  # It is slow to import, and few graphs need it.

        if not hasattr(ml_dtypes, name):  # TensorFlow 2.18 asks for a version that lacks the newest types.
            raise TfgError(f"values of {name} need a newer ml_dtypes; run `pip install 'ml_dtypes>=0.5.1'`")
        return np.dtype(getattr(ml_dtypes, name))

    @staticmethod
    def from_numpy(dtype: Any) -> DType:
        """The type for NumPy's `dtype`. All text and objects count as strings."""
        dtype = np.dtype(dtype)
        return DType.STRING if dtype.kind in "OSU" else _named_like(dtype)


@lru_cache(maxsize=256)  # NumPy works out a type's name each time.
def _named_like(dtype: np.dtype[Any]) -> DType:
    if dtype.name.upper() not in DType.__members__:
        raise ValueError(f"TensorFlow has no type for NumPy's {dtype}")
    return DType[dtype.name.upper()]
