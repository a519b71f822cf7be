"""What a value of the graph can be while it is traced. All but a `Tensor` are gone from the checked form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, are_same, constant_tensor

__all__ = [
    "Absent",
    "Bundle",
    "FixedList",
    "KeepsLists",
    "Reference",
    "Resource",
    "Traced",
    "UnknownSize",
    "filled",
    "made_alike",
    "parts_of",
    "with_parts",
]


class KeepsLists(Exception):
    """A tensor list cannot become a tensor. Tracing starts again, and leaves the ops on lists as they are."""

    def __init__(self, reason: str, culprit: str = "") -> None:
        super().__init__(reason)
        self.culprit = culprit
        """The name of the node or the result."""


class UnknownSize(Unsupported):
    """A node that might be traced if the sizes of the graph's inputs were known."""


@dataclass(eq=False)
class Resource:
    """A variable or a tensor array. The tracer knows what it holds at each point; `initial` is what it held first."""

    initial: Any
    is_variable: bool


@dataclass(frozen=True)
class Reference:
    """A TF1 variable, which is read when its user runs."""

    resource: Resource


@dataclass(frozen=True)
class FixedList:
    """A tensor list as a `buffer` with a row for each item that it can hold, and its `length`."""

    dtype: DType
    capacity: int
    declared: Shape
    length: Tensor
    buffer: Tensor | None = None
    """None until an item tells the shape of the rows."""
    is_stack: bool = False
    """Whether every item was pushed, so that none is unset."""
    only_item: Tensor | None = None
    """For a stack, the constant that all its items are. The gradient of a loop gets its shapes back this way."""

    def with_rows(self, shape: Sequence[int]) -> FixedList:
        if self.buffer is None:
            return replace(self, buffer=filled((self.capacity, *shape), 0, self.dtype))
        if self.buffer.shape != (self.capacity, *shape):
            raise KeepsLists("its items differ in shape")
        return self


@dataclass(frozen=True)
class Bundle:
    """An optional. The first of its `parts` says whether it has a value, and the others are that value."""

    parts: tuple[Tensor, ...]


@dataclass(frozen=True)
class Absent:
    """What one branch gives in place of a value that only another computes. Nothing reads it."""

    stand_in: Tensor | None = None


Traced: TypeAlias = Tensor | Resource | Reference | FixedList | Bundle | Absent


def filled(shape: Sequence[int], element: Any, dtype: DType) -> Tensor:
    element = b"" if dtype == DType.STRING else element
    return constant_tensor(
        TensorAttr.of(np.broadcast_to(np.array(element, dtype.numpy), tuple(shape)), dtype)
    )


def parts_of(value: Traced) -> list[Tensor]:
    """The tensors that control flow must carry for `value`."""
    if isinstance(value, FixedList):
        return [value.length] if value.buffer is None else [value.length, value.buffer]
    return [value] if isinstance(value, Tensor) else [*value.parts] if isinstance(value, Bundle) else []


def with_parts(value: Traced, parts: Sequence[Tensor]) -> Traced:
    if isinstance(value, FixedList):
        return replace(value, length=parts[0], buffer=parts[1] if len(parts) > 1 else None)
    return (
        parts[0]
        if isinstance(value, Tensor)
        else Bundle(tuple(parts))
        if isinstance(value, Bundle)
        else value
    )


def made_alike(alternatives: Sequence[Traced]) -> list[Traced]:
    """The values that meet after a branch or an iteration, such that they differ only in their parts.

    One that needs no change is returned itself.
    """
    model = next((value for value in alternatives if not isinstance(value, Absent)), alternatives[0])
    values = [_stand_in_for(model) if isinstance(value, Absent) else value for value in alternatives]
    if any(isinstance(value, Resource) and value is not model for value in values) or (
        isinstance(model, Resource) and any(value is not model for value in values)
    ):
        raise Unsupported("it chooses between variables while it runs")
    if any(type(value) is not type(model) for value in values):
        raise KeepsLists("it meets a list of unknown size")
    if isinstance(model, FixedList):
        return _lists_made_alike(values)  # pyright: ignore[reportArgumentType]
    if isinstance(model, Bundle) and len({tuple(part.dtype for part in parts_of(v)) for v in values}) > 1:
        raise KeepsLists("its optionals differ")
    if len({value.dtype for value in values if isinstance(value, Tensor)} - {None}) > 1:
        raise KernelError("a value has different types in its branches or iterations")
    return values


def _stand_in_for(model: Traced) -> Traced:
    """A constant stands in for itself, so that it is still known after the branch."""

    def stand_in(part: Tensor) -> Tensor:
        if part.dtype is None or part.dtype in (DType.VARIANT, DType.RESOURCE) or part.shape is None:
            raise KeepsLists("a value of unknown type or rank leaves only one branch")
        return part if part.constant else filled([size or 0 for size in part.shape], 0, part.dtype)

    parts = [*map(stand_in, parts_of(model))]
    if isinstance(model, Bundle):
        parts[0] = filled((), False, DType.BOOL)
    return with_parts(model, parts)


def _lists_made_alike(lists: Sequence[FixedList]) -> list[Traced]:
    if len({(items.dtype, items.capacity) for items in lists}) > 1:
        raise KeepsLists("it chooses between lists of different sizes")
    is_stack, held = all(items.is_stack for items in lists), [items for items in lists if items.buffer]
    only = held[0].only_item if held and is_stack else None
    if only is not None and not all(items.only_item and are_same(items.only_item, only) for items in held):
        only = None
    alike: list[Traced] = []
    for items in lists:
        if held and (shape := held[0].buffer and held[0].buffer.sizes):
            items = items.with_rows(shape[1:])
        fits = items.is_stack == is_stack and (items.only_item is None) == (only is None)
        alike.append(items if fits else replace(items, is_stack=is_stack, only_item=only))
    return alike
