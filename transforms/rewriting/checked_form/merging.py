"""Makes the values that meet after a branch or an iteration alike, so that they differ only in their parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, are_same, constant_tensor
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Absent,
    Column,
    Content,
    FixedList,
    KeepsLists,
    NestedStack,
    Optional,
    Resource,
    TableHandle,
    Traced,
    filled,
    parts_of,
    with_parts,
)

__all__ = ["made_alike", "typical_item", "with_model"]


def made_alike(alternatives: Sequence[Traced]) -> list[Traced]:
    """A value that needs no change is returned itself. The parts that another gains are constants."""
    model = next((value for value in alternatives if not isinstance(value, Absent)), alternatives[0])
    values: Any = [_stand_in_for(model) if isinstance(value, Absent) else value for value in alternatives]
    if any(isinstance(value, Resource) for value in values) and any(value is not model for value in values):
        kind = "tables" if isinstance(model, TableHandle) else "variables"
        raise Unsupported(f"it chooses between {kind} at run time")
    if any(type(value) is not type(model) for value in values):
        raise KeepsLists("a list has an unknown size in one of its branches or iterations")
    if isinstance(model, Tensor) and len({value.dtype for value in values} - {None}) > 1:
        raise KernelError("a value has different types in its branches or iterations")
    if isinstance(model, FixedList | NestedStack) and len({value.capacity for value in values}) > 1:
        raise KeepsLists("it chooses between lists of different sizes")
    unify = {FixedList: _lists, NestedStack: _stacks, Optional: _optionals}.get(type(model), list)
    return unify(values)


def _stand_in_for(model: Traced) -> Traced:
    """A constant stands in for itself, so that it is still known after the branch."""

    def stand_in(part: Tensor) -> Tensor:
        if part.dtype is None or part.dtype in (DType.VARIANT, DType.RESOURCE) or part.shape is None:
            raise KeepsLists("only one branch produces a value, and its type or rank is unknown")
        return (
            replace(part, needs=[])
            if part.constant
            else filled([size or 0 for size in part.shape], 0, part.dtype)
        )

    return with_parts(model, map(stand_in, parts_of(model)))


def _common(constants: Sequence[Tensor | None]) -> Tensor | None:
    first = constants[0] if constants else None
    return first if first and all(other and are_same(other, first) for other in constants) else None


def _lists(lists: Sequence[FixedList]) -> list[Traced]:
    if len({items.dtype for items in lists}) > 1:
        raise KeepsLists("it chooses between lists of different types")
    is_stack, held = all(items.is_stack for items in lists), [items for items in lists if items.buffer]
    only = _common([items.only_item for items in held]) if is_stack else None
    alike: list[Traced] = []
    for items in lists:
        if held and (shape := held[0].buffer and held[0].buffer.sizes):
            items = items.with_rows(shape[1:])
        fits = items.is_stack == is_stack and (items.only_item is None) == (only is None)
        alike.append(items if fits else replace(items, is_stack=is_stack, only_item=only))
    return alike


def _optionals(optionals: Sequence[Optional]) -> list[Traced]:
    merged: list[dict[Any, Content]] = [{} for _ in optionals]
    for node in dict.fromkeys(node for optional in optionals for node in optional.contents):
        given = [optional.contents.get(node) for optional in optionals]
        branches = frozenset.intersection(*(content.branches for content in given if content))
        rows = [content.values if content else [Absent()] * len(node.inputs) for content in given]
        columns = [made_alike(column) for column in zip(*rows, strict=True)]
        for index, content in enumerate(given):
            values = tuple(column[index] for column in columns)
            is_same = content and content.branches == branches and _are_identical(content.values, values)
            is_held = content.is_held if content else filled((), False, DType.BOOL)
            merged[index][node] = content if content and is_same else Content(is_held, values, branches)
    pairs = zip(optionals, merged, strict=True)
    return [
        old if _are_identical([*old.contents.values()], [*new.values()]) else Optional(new)
        for old, new in pairs
    ]


def _are_identical(first: Sequence[object], second: Sequence[object]) -> bool:
    return [*map(id, first)] == [*map(id, second)]


def typical_item(stack: NestedStack) -> Traced:
    """What all its items have in common. Each part is a new object."""
    assert stack.model is not None
    rows = (
        replace(only) if only else Tensor(buffer.dtype, TensorInfo((buffer.sizes or ())[1:]))
        for buffer, only in stack.columns
    )
    return with_parts(stack.model, rows)


def with_model(stack: NestedStack, typical: Traced, model: Traced) -> NestedStack:
    """`model` is what `made_alike` made of the stack's `typical` item. The stack gets a column for each new part."""

    def repeated(part: Tensor) -> Column:
        assert part.constant is not None
        rows = np.broadcast_to(part.constant.numpy(), (stack.capacity, *part.constant.shape))
        return Column(constant_tensor(TensorAttr.of(rows, part.dtype)), part)

    if model is typical:
        return stack
    known = dict(zip(parts_of(typical), stack.columns, strict=True))
    return replace(
        stack, model=model, columns=tuple(known.get(part) or repeated(part) for part in parts_of(model))
    )


def _stacks(stacks: Sequence[NestedStack]) -> list[Traced]:
    if all(stack.model is None for stack in stacks):
        return [*stacks]
    typical = [Absent() if stack.model is None else typical_item(stack) for stack in stacks]
    alike = [*map(with_model, stacks, typical, made_alike(typical))]
    # A stack without a model is empty, so its columns say nothing against a constant.
    held = [new for old, new in zip(stacks, alike, strict=True) if old.model is not None]
    only = [
        _common([c.only_item for c in columns]) for columns in zip(*(s.columns for s in held), strict=True)
    ]
    if len({tuple(column.buffer.shape for column in stack.columns) for stack in alike}) > 1:
        raise KeepsLists("its items differ in shape")

    def with_constants(stack: NestedStack) -> NestedStack:
        pairs = [*zip(stack.columns, only, strict=True)]
        if all((column.only_item is None) == (item is None) for column, item in pairs):
            return stack
        return replace(stack, columns=tuple(Column(column.buffer, item) for column, item in pairs))

    return [*map(with_constants, alike)]
