"""ONNX Runtime has no complex numbers, so a complex tensor is two real ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.values import Value, constant
from tfg_dialect.ir.tensor import Array

__all__ = ["PART_TYPES", "ComplexValue", "constant_of_any_type"]

PART_TYPES = {DType.COMPLEX64: DType.FLOAT32, DType.COMPLEX128: DType.FLOAT64}


@dataclass(frozen=True, eq=False)
class ComplexValue:
    """Its `real` and `imag` parts have one shape."""

    real: Value
    imag: Value

    @property
    def dtype(self) -> DType:
        return DType.COMPLEX128 if self.real.dtype == DType.FLOAT64 else DType.COMPLEX64

    @property
    def parts(self) -> tuple[Value, Value]:
        return self.real, self.imag


def constant_of_any_type(array: Array) -> Value | ComplexValue:
    if array.dtype.kind == "c":
        return ComplexValue(constant(np.real(array)), constant(np.imag(array)))
    return constant(array)
