"""Searches for sizes and values that a graph accepts."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.errors import KernelError
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.running.checking.input_kinds import (
    NARROW_KINDS,
    ORDINARY,
    SPARSE_PARTS,
    InputKind,
    with_samples_for,
)
from tfg_dialect.semantics.running.checking.input_sizes import (
    Shapes,
    large_sizings,
    open_axes,
    resized,
    resizings,
    small_sizings,
    usual_ranks,
)
from tfg_dialect.semantics.running.checking.trials import Result
from tfg_dialect.semantics.running.open_inputs import OpenInput

__all__ = ["Recipe", "find_accepted", "is_affordable"]

_MAX_ATTEMPTS, _MAX_COST = 150, 600_000
_MAX_HINTS = 6
_MAX_CHOSEN_ELEMENTS = 2**20
"""For an input with open sizes, unless its fixed sizes alone come near to that."""


class Recipe(NamedTuple):
    """The shape of each input, and the kind of its values."""

    shapes: Shapes
    kinds: Mapping[str, InputKind]

    @property
    def key(self) -> Hashable:
        return *self.shapes.values(), *self.kinds.values()


def is_affordable(shapes: Shapes, inputs: Sequence[OpenInput]) -> bool:
    fixed = {x.name: math.prod(size or 1 for size in x.shape or ()) for x in inputs}
    return all(math.prod(shapes[name]) <= max(_MAX_CHOSEN_ELEMENTS, 8 * size) for name, size in fixed.items())


def find_accepted(inputs: Sequence[OpenInput], run: Callable[[Recipe], Result]) -> tuple[Recipe, Result]:
    """Changes the inputs that reach a failing node, and keeps each change that lets the run get further."""
    best = Recipe(
        resized(usual_ranks(inputs), inputs, small_sizings()[0]), {x.name: ORDINARY for x in inputs}
    )
    result, tried, cost = run(best), {best.key}, 0
    changes, complaints = _changes(best, result, inputs), {_complaint(result)}
    while len(tried) < _MAX_ATTEMPTS and cost < _MAX_COST and (recipe := next(changes, None)) is not None:
        if recipe.key not in tried and is_affordable(recipe.shapes, inputs):
            tried.add(recipe.key)
            cost += (found := run(recipe)).cost
            # One node may have two objections, which no single change overcomes.
            is_new = _complaint(found) not in complaints
            if _score(found) > _score(result) or (is_new and _score(found) == _score(result)):
                complaints.add(_complaint(found))
                best, result, changes = recipe, found, _changes(recipe, found, inputs)
    return best, result


def _score(result: Result) -> tuple[int, int, bool]:
    return -len(result.failures), result.progress, not result.is_empty


def _complaint(result: Result) -> str:
    """The errors, without the sizes and values that they quote."""
    return re.sub(r"[^a-zA-Z]", "", "".join(map(str, result.failures.values())))


def _changes(recipe: Recipe, result: Result, inputs: Sequence[OpenInput]) -> Iterator[Recipe]:
    """The likeliest and cheapest come first."""
    if not any(isinstance(error, KernelError) for error in result.failures.values()):
        # A window that is larger than the image leaves nothing to compare.
        if result.is_empty:
            yield from (
                recipe._replace(shapes=new) for new in resizings(recipe.shapes, inputs, large_sizings())
            )
        return
    upstream = reachable(result.stuck, predecessors)
    suspects = [x for x in inputs if producer(x.value) in upstream]
    shapes, hints = recipe.shapes, _size_hints(result)
    texts = [x.name for x in suspects if x.dtype is DType.STRING and recipe.kinds[x.name] is ORDINARY]
    for kind in _sample_kinds(result) if texts else ():
        for group in [*([name] for name in texts), texts]:
            yield recipe._replace(kinds={**recipe.kinds, **dict.fromkeys(group, kind)})
    yield from (recipe._replace(shapes=new) for new in resizings(shapes, suspects, small_sizings()))
    same_type = [
        [x for x in suspects if x.dtype is dtype] for dtype in dict.fromkeys(x.dtype for x in suspects)
    ]
    for kind in NARROW_KINDS:
        for group in same_type:
            yield recipe._replace(kinds={**recipe.kinds, **{x.name: kind for x in group}})
    if indices := [x.name for x in suspects if x.dtype is DType.INT64]:
        yield Recipe(
            resized(shapes, suspects, lambda *_: 2), {**recipe.kinds, **dict.fromkeys(indices, SPARSE_PARTS)}
        )
    for wanted in suspects:
        for shape in _other_shapes(wanted, shapes[wanted.name], hints):
            yield recipe._replace(shapes={**shapes, wanted.name: shape})
    yield from (recipe._replace(shapes=new) for new in resizings(shapes, suspects, large_sizings()))
    for kind in NARROW_KINDS:
        for wanted in suspects:
            yield recipe._replace(kinds={**recipe.kinds, wanted.name: kind})


def _sample_kinds(result: Result) -> Iterator[InputKind]:
    for node, operands in result.stuck.items():
        record = record_of(node.op_type)
        if record and record.sample_input and not is_malformed(node):
            yield with_samples_for(node, operands, record.sample_input)


def _size_hints(result: Result) -> list[int]:
    """What the operands of a failing node suggest: the rows of a weight, or the target of a Reshape."""
    hints: list[int] = []
    for operands in reversed(result.stuck.values()):
        for array in (x for x in reversed(operands) if isinstance(x, np.ndarray)):
            if array.dtype.kind == "i" and array.ndim <= 1 and array.size <= 8:
                sizes = [size for size in array.ravel().tolist() if size > 0]
                hints += [math.prod(sizes), math.prod(sizes[1:]), *sizes]
            hints += [*array.shape[-2:], *array.shape[:-2]]
    return [*dict.fromkeys(filter(None, hints))][:_MAX_HINTS]


def _other_shapes(
    wanted: OpenInput, shape: tuple[int, ...], hints: Sequence[int]
) -> Iterator[tuple[int, ...]]:
    if wanted.shape is None:
        yield from [(), (2,), (2, 3, 5), (2, 8, 8, 3)]
    for axis in reversed(open_axes(wanted.shape, len(shape))):
        yield from ((*shape[:axis], size, *shape[axis + 1 :]) for size in (*hints, 1))
    if wanted.shape is None:
        for front in (), (2,), (2, 8, 8), (2, 8), (2, 8, 8, 8):
            yield from ((*front, size) for size in hints[:4])
