"""The unknown tensors of two graphs, and their values in a model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.ops.smt_support.conversions import parts_of
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, sort_of
from tfg_dialect.semantics.ops.smt_support.sizes import Condition, Index, Size, all_of
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor
from tfg_dialect.semantics.ops.smt_support.z3_library import Term, z3
from tfg_dialect.semantics.running.solving.paths import Path, Read

__all__ = ["Input", "assume_finite", "number_in", "value_in"]

_MAX_SIZE = 2**31 - 1
"""Shape and Size fail beyond it by default, and proofs do not cover such tensors."""


class Input:
    """A Placeholder or a free constant. Its example gives the elements that a model does not mention."""

    def __init__(self, name: str, dtype: DType, shape: Shape, example: Array) -> None:
        sort_of(dtype)
        self.name, self.dtype, self.example = name, dtype, example
        declared = (None,) * example.ndim if shape is None else shape
        self.shape: Index = tuple(
            z3.Int(f"size {axis} of {name}") if size is None else size for axis, size in enumerate(declared)
        )
        self.unknown_sizes = [size for size in self.shape if not isinstance(size, int)]
        self.bounds: Condition = all_of(
            bound for size in self.unknown_sizes for bound in (size >= 0, size <= _MAX_SIZE)
        )

    def tensor(self, path: Path) -> SymbolicTensor:
        return SymbolicTensor(
            self.dtype,
            self.shape,
            lambda index: path.read(self.dtype, Read(self.name, self.shape, index)),
            lambda position: path.read(self.dtype, Read(self.name, self.shape, None, position)),
        )

    def array(self, sizes: Term, elements: Sequence[tuple[int, Any]]) -> Array:
        """Its value in a model of the sizes, with these elements at their positions."""
        shape = [number_in(sizes, size) for size in self.shape]
        filler = self.example if self.example.size else np.ones(1)
        flat = np.resize(filler.astype(self.dtype.numpy), math.prod(shape))
        for position, element in elements:
            if 0 <= position < flat.size:
                flat[position] = element
        return flat.reshape(shape)


def assume_finite(path: Path, x: SymbolicTensor) -> SymbolicTensor:
    """The same tensor. Each element is assumed to be finite once it is read."""
    if not x.dtype.is_inexact:
        return x

    def finite(element: Scalar) -> Scalar:
        for part in parts_of(element):
            path.assume(part.is_finite())
        return element

    flat = x.flat and (lambda position: finite(x.at_position(position)))
    return SymbolicTensor(x.dtype, x.shape, lambda index: finite(x.at(index)), flat, x.size)


def number_in(model: Term, size: Size) -> int:
    return size if isinstance(size, int) else model.eval(size, model_completion=True).as_long()


def value_in(model: Term, x: Scalar) -> Any:
    """The NumPy scalar for a term in a model."""
    value = model.eval(x.term, model_completion=True)
    if x.dtype is DType.BOOL:
        return np.bool_(z3.is_true(value))
    if x.dtype.is_floating:
        if value.isNaN():
            return x.dtype.numpy.type(np.nan)
        value = z3.simplify(z3.fpToIEEEBV(value))
    return np.frombuffer(value.as_long().to_bytes(x.dtype.numpy.itemsize, "little"), x.dtype.numpy)[0]
