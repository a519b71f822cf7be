"""What a value of the graph can be while it is traced. All but a `Tensor` are gone from the checked form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, constant_tensor

__all__ = [
    "Absent",
    "Column",
    "Content",
    "FixedList",
    "KeepsLists",
    "NestedStack",
    "Optional",
    "Reference",
    "Resource",
    "TableHandle",
    "TableKey",
    "Traced",
    "UnknownSize",
    "filled",
    "parts_of",
    "table_key",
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


@dataclass(eq=False)
class TableHandle(Resource):
    """A lookup table. `initial` is the filled `Table`, or the reason why its contents are not known."""

    name: str
    columns: Sequence[Tensor] = ()
    """Its keys and its values, once a lookup has needed them."""


TableKey: TypeAlias = tuple[str, str]


def table_key(node: NodeOp) -> TableKey:
    """The container and the name that the table has in a session."""
    return node.attr("container"), node.attr("shared_name") or node.node_name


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


class Column(NamedTuple):
    """For one part of the items of a `NestedStack`, what a `FixedList` has for its whole items."""

    buffer: Tensor
    only_item: Tensor | None


@dataclass(frozen=True, eq=False)
class NestedStack:
    """A stack of lists or optionals, as the gradient of a loop has for the control flow within it."""

    capacity: int
    length: Tensor
    model: Traced | None = None
    """Like all the items, but for its parts. None until one is pushed."""
    columns: tuple[Column, ...] = ()


class Content(NamedTuple):
    """The `values` that one node puts into an optional, and whether the optional holds these."""

    is_held: Tensor
    values: tuple[Traced, ...]
    branches: frozenset[tuple[Tensor, int]]
    """The branches in which it was made, each by its selector and its number."""


@dataclass(frozen=True, eq=False)
class Optional:
    """Each branch may put something of another shape into the same optional, so their `contents` stay apart."""

    contents: Mapping[NodeOp, Content]


@dataclass(frozen=True)
class Absent:
    """What one branch gives in place of a value that only another computes. Nothing reads it."""

    stand_in: Tensor | None = None


Traced: TypeAlias = Tensor | Resource | Reference | FixedList | NestedStack | Optional | Absent


def filled(shape: Sequence[int], element: Any, dtype: DType) -> Tensor:
    element = b"" if dtype == DType.STRING else element
    return constant_tensor(
        TensorAttr.of(np.broadcast_to(np.array(element, dtype.numpy), tuple(shape)), dtype)
    )


def parts_of(value: Traced) -> list[Tensor]:
    """The tensors that control flow must carry for `value`."""
    match value:
        case Tensor():
            return [value]
        case FixedList():
            return [value.length] if value.buffer is None else [value.length, value.buffer]
        case NestedStack():
            return [value.length, *(column.buffer for column in value.columns)]
        case Optional():
            held = (
                item for content in value.contents.values() for item in (content.is_held, *content.values)
            )
            return [part for item in held for part in parts_of(item)]
        case _:
            return []


def with_parts(value: Traced, parts: Iterable[Tensor]) -> Traced:
    """`value` with other `parts`. Of an iterator it takes only as many as it needs."""
    parts = iter(parts)
    match value:
        case Tensor():
            return next(parts)
        case FixedList():
            return replace(value, length=next(parts), buffer=value.buffer and next(parts))
        case NestedStack():
            return replace(
                value,
                length=next(parts),
                columns=tuple(c._replace(buffer=next(parts)) for c in value.columns),
            )
        case Optional():
            contents = {
                node: Content(
                    next(parts), tuple(with_parts(item, parts) for item in content.values), content.branches
                )
                for node, content in value.contents.items()
            }
            return Optional(contents)
        case _:
            return value
