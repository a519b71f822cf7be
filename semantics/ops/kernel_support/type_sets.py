"""The sets of element types for which TensorFlow has CPU kernels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import KernelError, Unsupported

__all__ = [
    "BOOL",
    "COMMON",
    "COMPLEX",
    "FLOATS",
    "HALVES",
    "INDICES",
    "INEXACT",
    "INTEGERS",
    "NUMBERS",
    "REALS",
    "SIGNED",
    "STRING",
    "WIDE_FLOATS",
    "TypeSet",
    "lowest",
    "require_type",
    "type_set",
]


@dataclass(frozen=True)
class TypeSet:
    """NumPy dtypes, held by name so that bfloat16 is imported only when an array of it turns up."""

    names: frozenset[str]

    def __contains__(self, dtype: np.dtype[Any]) -> bool:
        return _name(dtype) in self.names

    def __or__(self, other: TypeSet) -> TypeSet:
        return TypeSet(self.names | other.names)

    def __sub__(self, other: TypeSet) -> TypeSet:
        return TypeSet(self.names - other.names)


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind == "O" else dtype.name


def type_set(names: str) -> TypeSet:
    return TypeSet(frozenset(str(DType[name.upper()]) for name in names.split()))


BOOL = type_set("bool")
STRING = type_set("string")
HALVES = type_set("float16 bfloat16")
WIDE_FLOATS = type_set("float32 float64")
COMPLEX = type_set("complex64 complex128")
INDICES = type_set("int32 int64")
SIGNED = INDICES | type_set("int8 int16")
INTEGERS = SIGNED | type_set("uint8 uint16 uint32 uint64")
FLOATS = HALVES | WIDE_FLOATS
INEXACT = FLOATS | COMPLEX
REALS = FLOATS | INTEGERS
NUMBERS = REALS | COMPLEX
COMMON = NUMBERS | BOOL | STRING


def require_type(dtype: np.dtype[Any], allowed: TypeSet) -> None:
    if dtype not in COMMON:
        raise Unsupported(f"arithmetic on {dtype} is not implemented")
    if dtype not in allowed:
        raise KernelError(f"TensorFlow has no CPU kernel for {DType.from_numpy(dtype)}")


def lowest(dtype: np.dtype[Any]) -> Any:
    """The least finite value of a type."""
    return np.iinfo(dtype).min if dtype in INTEGERS else np.nextafter(dtype.type(-np.inf), dtype.type(0))
