"""Optionals, in which the gradient of a branch gets the values that the branch computed."""

from __future__ import annotations

from functools import reduce
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of, fits
from tfg_dialect.transforms.rewriting.checked_form.merging import made_alike
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor, are_same
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Absent,
    Content,
    KeepsLists,
    Optional,
    Resource,
    Traced,
    filled,
    parts_of,
    with_parts,
)

__all__: list[str] = []


@traces("OptionalFromValue")
def _from_value(t: Tracer, node: NodeOp, *values: Traced) -> Any:
    content = Content(t.g.constant(True, DType.BOOL), values, t.branches)
    return NotImplemented if t.keeps_lists else Optional({node: content})


@traces("OptionalNone")
def _none(t: Tracer, _: NodeOp) -> Any:
    return NotImplemented if t.keeps_lists else Optional({})


@traces("FakeParam")
def _absent(t: Tracer, node: NodeOp) -> Any:
    dtype, shape = dtype_of(node.outputs[0]), node.attr("shape") or ()
    stand_in = filled([size or 0 for size in shape], 0, dtype) if dtype and dtype.is_numeric else None
    return NotImplemented if t.keeps_lists else Absent(stand_in)


@traces("OptionalHasValue", on=Optional)
def _has_value(t: Tracer, _: NodeOp, optional: Optional) -> Tensor:
    flags = [content.is_held for content in optional.contents.values()]
    return reduce(t.g.LogicalOr, flags) if flags else t.g.constant(False, DType.BOOL)


@traces("OptionalGetValue", on=Optional)
def _get_value(t: Tracer, node: NodeOp, optional: Optional) -> list[Traced]:
    """It would fail on a content of another type or shape, and cannot meet one from a branch that was not taken."""
    taken = dict(t.branches)
    possible = [
        content
        for content in optional.contents.values()
        if _fits(content, node)
        and all(taken.get(selector, number) == number for selector, number in content.branches)
    ]
    if not possible:
        raise KeepsLists("it reads an optional that holds no value of the expected types")

    def selected(*choices: Tensor) -> Tensor:
        chosen = choices[0]
        for content, choice in zip(possible[1:], choices[1:], strict=True):
            if choice.sizes is None or choice.sizes != chosen.sizes:
                raise KeepsLists("its optional may hold values of different shapes")
            chosen = chosen if are_same(choice, chosen) else t.g.SelectV2(content.is_held, choice, chosen)
        return chosen

    columns = map(made_alike, zip(*(content.values for content in possible), strict=True))
    return [with_parts(values[0], [*map(selected, *map(parts_of, values))]) for values in columns]


def _fits(content: Content, reader: NodeOp) -> bool:
    def is_allowed(value: Traced, dtype: DType, shape: Any) -> bool:
        if not isinstance(value, Tensor):
            return dtype == (DType.RESOURCE if isinstance(value, Resource) else DType.VARIANT)
        return value.dtype == dtype and (value.sizes is None or fits(value.sizes, shape))

    dtypes, shapes = reader.attr("output_types"), reader.attr("output_shapes")
    return len(dtypes) == len(content.values) and all(map(is_allowed, content.values, dtypes, shapes))
