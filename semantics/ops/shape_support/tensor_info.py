"""What is known of a tensor before the graph runs."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.shape_support.dims import (
    MAX_RANK,
    MAX_SIZE,
    Dim,
    Element,
    PartialShape,
    Symbol,
    SymbolicShape,
    Wrapping,
    unknown_dims,
)
from tfg_dialect.semantics.ops.shape_support.symbols import Polynomial

__all__ = ["SCALAR", "UNKNOWN", "Handle", "TensorInfo"]

_MAX_ELEMENTS = 256
_SHORT = reprlib.Repr()
_SHORT.maxtuple, _SHORT.maxother = 12, 120


@dataclass(frozen=True)
class Handle:
    """What a resource or a tensor list holds. A size of None may differ between reads or between items.

    `declared` is the element shape that a list was made with. `variable` tells variables apart.
    A list that `is_blank` has no item set yet, so it says nothing against the items of another.
    """

    dtype: DType
    shape: PartialShape
    length: Dim | None = None
    declared: PartialShape = None
    variable: Hashable | None = None
    is_blank: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class TensorInfo:
    """An abstract tensor.

    - `shape` is None for an unknown rank.
    - `elements` is the flat, partly known value of a small integer tensor.
    - `handle` is what a resource or a tensor list holds.
    - `constant` is the whole value, of any type, where the caller has it. It takes no part in equality.
    """

    shape: SymbolicShape = None
    elements: tuple[Element, ...] | None = None
    handle: Handle | None = None
    constant: Array | None = field(default=None, compare=False, repr=False)

    def __repr__(self) -> str:
        known = {"shape": self.shape, "elements": self.elements, "handle": self.handle}
        fields = (f"{name}={_SHORT.repr(fact)}" for name, fact in known.items() if fact is not None)
        return f"TensorInfo({', '.join(fields)})"

    @staticmethod
    def of_shape(shape: Iterable[Element | Polynomial] | None) -> TensorInfo:
        """Any tensor of this `shape`. Each size that is None or a `Polynomial` becomes a new symbol."""
        if shape is None:
            return UNKNOWN
        dims = tuple(
            Symbol() if d is None or isinstance(d, Polynomial) or (isinstance(d, int) and d > MAX_SIZE) else d
            for d in shape
        )
        if len(dims) > MAX_RANK:
            return UNKNOWN
        require(all(isinstance(dim, Symbol) or dim >= 0 for dim in dims), f"shape {dims} has a negative size")
        return TensorInfo(dims)

    @staticmethod
    def of_constant(value: Array) -> TensorInfo:
        """The tensor that is this `value`."""
        small = value.dtype.kind in "iu" and value.size <= _MAX_ELEMENTS
        return TensorInfo(value.shape, tuple(value.ravel().tolist()) if small else None, constant=value)

    @staticmethod
    def of_elements(elements: Any) -> TensorInfo:
        """A small integer tensor of these `elements`: one, nested lists or an array. None is an unknown one."""
        array = np.asarray(elements, object)
        telling = array.size <= _MAX_ELEMENTS and (not array.size or any(e is not None for e in array.flat))
        return TensorInfo(array.shape, tuple(array.flat) if telling else None)

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def static_shape(self) -> Shape:
        """The shape as a type holds it, with None for each symbol."""
        return None if self.shape is None else tuple(d if isinstance(d, int) else None for d in self.shape)

    @property
    def size(self) -> int | None:
        """The number of elements, if every size is a number."""
        numbers = [dim for dim in self.shape or () if isinstance(dim, int)]
        return math.prod(numbers) if len(numbers) == self.rank else None

    @property
    def integers(self) -> tuple[int, ...] | None:
        """The flat value of an integer tensor, if every element is a number."""
        if self.elements is None:
            return () if self.size == 0 else None
        numbers = tuple(element for element in self.elements if isinstance(element, int))
        return numbers if len(numbers) == len(self.elements) else None

    @property
    def integer(self) -> int | None:
        """The value of an integer tensor of one element."""
        numbers = self.integers
        return numbers[0] if numbers and len(numbers) == 1 else None

    def dims(self, rank: int) -> tuple[Dim, ...]:
        """The shape of an input that must have this rank."""
        require(self.rank in (None, rank), f"expected rank {rank}, not shape {self.shape}")
        return unknown_dims(rank) if self.shape is None else self.shape

    def flat(self) -> tuple[Element, ...] | None:
        """The elements of any small tensor, with None for those that are unknown."""
        flat = self.flat_unless_wrapped()
        return flat and tuple(None if isinstance(element, Wrapping) else element for element in flat)

    def flat_unless_wrapped(self) -> tuple[Element, ...] | None:
        """Like `flat`, but it also has the elements that are known only if no arithmetic overflows."""
        size = self.size
        return None if size is None or size > _MAX_ELEMENTS else self.elements or (None,) * size

    def array(self) -> Array | None:
        """The elements as an object array, for NumPy to rearrange."""
        flat = self.flat_unless_wrapped()
        return None if flat is None else np.array(flat, object).reshape(self.static_shape)  # pyright: ignore

    def as_size(self) -> Dim:
        """The size that this scalar gives."""
        shape = TensorInfo.of_shape(self.flat()).shape
        return shape[0] if shape else Symbol()

    def as_shape(self) -> SymbolicShape:
        """The shape that this vector gives."""
        return TensorInfo.of_shape(self.flat()).shape


UNKNOWN = TensorInfo()
SCALAR = TensorInfo(())
