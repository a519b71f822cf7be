"""Tensors of a known rank whose sizes and elements are terms."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Callable

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.kernel_support.copying import without_repeats
from tfg_dialect.semantics.ops.smt_support.conditions import as_size, holds, require_that
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, constant, sort_of
from tfg_dialect.semantics.ops.smt_support.sizes import (
    Condition,
    Index,
    Size,
    any_of,
    are_equal,
    is_equal,
    product_of,
    ravel,
    unravel,
)

__all__ = ["SymbolicTensor", "filled", "known_tensor", "listed"]

_MAX_LISTED = 256


class SymbolicTensor:
    """`at` gives the element at an index, which must be within the shape.

    `flat` gives it by its position in row-major order, where that needs no division. It keeps the
    formulas of reshapes linear, and so does a `size` that is passed on and not multiplied out.
    """

    def __init__(
        self,
        dtype: DType,
        shape: Index,
        at: Callable[[Index], Scalar],
        flat: Callable[[Size], Scalar] | None = None,
        size: Size = None,
    ) -> None:
        self.dtype, self.shape, self.at, self.flat, self._size = dtype, shape, at, flat, size

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Size:
        if self._size is None:
            self._size = product_of(self.shape)
        return self._size

    @property
    def is_empty(self) -> Condition:
        return any_of(is_equal(size, 0) for size in self.shape)

    def at_position(self, position: Size) -> Scalar:
        return self.flat(position) if self.flat else self.at(unravel(position, self.shape))

    def moved(self, shape: Index, source: Callable[[Index], Index]) -> SymbolicTensor:
        """A tensor whose element at each index is this one's at `source(index)`."""
        return SymbolicTensor(self.dtype, shape, lambda index: self.at(source(index)))

    def reshaped(self, shape: Index, source: Callable[[Index], Index] | None = None) -> SymbolicTensor:
        """The same elements in the same order. Give `source` if it is simpler than going by positions."""
        if source is None:
            return SymbolicTensor(
                self.dtype, shape, lambda i: self.at_position(ravel(i, shape)), self.at_position, self.size
            )
        return SymbolicTensor(self.dtype, shape, lambda index: self.at(source(index)), self.flat, self.size)

    def require_shape(self, shape: Index) -> None:
        require_that(are_equal(self.shape, shape))

    def only_element(self) -> Scalar:
        self.require_shape((1,) * self.rank)
        return self.at((0,) * self.rank)

    def integers(self, shape: tuple[int, ...] | None = None) -> list[Size]:
        """The elements of an operand that holds sizes or axes. The op fails unless it has the given shape."""
        if shape is not None:
            self.require_shape(shape)
        elif not all(isinstance(size, int) for size in self.shape):
            raise Unsupported("the number of its sizes or axes is not known")
        indices = itertools.product(*map(range, self.shape if shape is None else shape))
        return [as_size(self.at(index)) for index in indices]

    def vector(self) -> list[Size]:
        require(self.rank == 1, "expected a vector")
        return self.integers()

    def scalar(self) -> Size:
        return self.integers(())[0]

    def single(self) -> Size:
        return as_size(self.only_element())

    def sizes(self) -> Index:
        require(self.rank <= 1, "a shape must be a vector")
        sizes = tuple(self.integers())
        require_that(*(size >= 0 for size in sizes))
        return sizes


def filled(shape: Index, value: Scalar) -> SymbolicTensor:
    return SymbolicTensor(value.dtype, shape, lambda index: value, lambda position: value)


def listed(dtype: DType, shape: tuple[int, ...], elements: list[Scalar]) -> SymbolicTensor:
    """A tensor of these elements. Where a position is not known, each run of equal elements is a case."""
    starts = [at for at in range(1, len(elements)) if elements[at] is not elements[at - 1]]

    def flat(position: Size) -> Scalar:
        run = bisect.bisect_left(starts, True, key=lambda start: holds(position < start))
        return elements[starts[run - 1] if run else 0] if elements else constant(dtype, 0)

    return SymbolicTensor(dtype, shape, lambda index: flat(ravel(index, shape)), flat)


def known_tensor(dtype: DType, value: Array) -> SymbolicTensor:
    sort_of(dtype)
    stored = without_repeats(value)[0]
    if stored.size == 1:
        return filled(value.shape, constant(dtype, stored))
    if value.size > _MAX_LISTED:
        raise Unsupported(f"a constant has more than {_MAX_LISTED} elements")
    return listed(dtype, value.shape, [constant(dtype, element) for element in np.ravel(value)])
