"""Ways to choose the sizes that the inputs of a graph leave open."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import TypeAlias

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.types import Shape
from tfg_dialect.semantics.running.open_inputs import OpenInput

__all__ = [
    "Shapes",
    "large_sizings",
    "open_axes",
    "resized",
    "resizings",
    "small_sizings",
    "unusual_shapes",
    "usual_ranks",
    "with_sizes_set_to",
]

Shapes: TypeAlias = Mapping[str, tuple[int, ...]]
_Sizing = Callable[[int, int, int], int]
"""Gives a size from the axis, the rank, and the number of open sizes before this one in all inputs."""

_LONG, _MAX_BOUND = 19, 5000
_DISTINCT = 2, 3, 5, 4, 7, 6
"""None is 1, which broadcasts and so hides a wrong shape."""


def usual_ranks(inputs: Sequence[OpenInput]) -> Shapes:
    """Shapes to `resize`. An input of unknown rank is a matrix, unless it is a flag."""
    patterns = {
        x.name: (() if x.dtype is DType.BOOL else (2, 2)) if x.shape is None else x.shape for x in inputs
    }
    return {name: tuple(2 if size is None else size for size in shape) for name, shape in patterns.items()}


def open_axes(declared: Shape, rank: int) -> list[int]:
    return [axis for axis in range(rank) if declared is None or declared[axis] is None]


def resized(shapes: Shapes, inputs: Sequence[OpenInput], sizing: _Sizing) -> Shapes:
    numbers, result = count(), dict(shapes)
    for wanted in inputs:
        sizes = list(shapes[wanted.name])
        for axis in open_axes(wanted.shape, len(sizes)):
            sizes[axis] = sizing(axis, len(sizes), next(numbers))
        result[wanted.name] = tuple(sizes)
    return result


def resizings(shapes: Shapes, inputs: Sequence[OpenInput], sizings: Iterable[_Sizing]) -> Iterator[Shapes]:
    """Each sizing for all open sizes, and then for all but the last axes, which often count fixed channels."""
    for sizing in sizings:
        yield (new := resized(shapes, inputs, sizing))
        yield {
            name: (*new[name][:-1], old[-1]) if len(old) > 1 else new[name] for name, old in shapes.items()
        }


def _distinct(position: int) -> int:
    return _DISTINCT[position % len(_DISTINCT)]


def small_sizings() -> list[_Sizing]:
    """Those that tell the most come first: a graph may need some sizes to agree, but it need not."""
    return [
        lambda axis, rank, number: _distinct(number),
        lambda axis, rank, number: _distinct(axis),
        lambda axis, rank, number: _distinct(axis ^ 1),
        lambda axis, rank, number: (_LONG, 11)[axis % 2] if axis or rank == 1 else 3,
        lambda axis, rank, number: 3,
        lambda axis, rank, number: _distinct(rank - axis),
        lambda axis, rank, number: 4 if axis else 2,
        lambda axis, rank, number: 2,
        lambda axis, rank, number: 3 if axis else 1,
    ]


def large_sizings() -> Iterator[_Sizing]:
    """A network that halves an image several times needs multiples of a power of two, or a least size."""
    for size in 8, 32, 96, 224, 1024, 16_000:
        yield lambda axis, rank, number, size=size: size * (2 - axis % 2) if axis or rank == 1 else 2
        yield lambda axis, rank, number, size=size: size if axis or rank == 1 else 1


def with_sizes_set_to(size: int, shapes: Shapes, inputs: Sequence[OpenInput]) -> Iterator[Shapes]:
    """All open sizes at once, then each axis in all inputs, then each input, and then each single size."""
    axes = {x.name: open_axes(x.shape, len(shapes[x.name])) for x in inputs}
    places = [(name, axis) for name, found in axes.items() for axis in found]
    groups = [
        places,
        *([place for place in places if place[1] == axis] for axis in sorted({axis for _, axis in places})),
        *([(name, axis) for axis in found] for name, found in axes.items()),
        *([place] for place in places),
    ]
    for group in map(set, dict.fromkeys(map(tuple, filter(None, groups)))):
        yield {
            name: tuple(size if (name, axis) in group else old for axis, old in enumerate(shape))
            for name, shape in shapes.items()
        }


def unusual_shapes(shapes: Shapes, inputs: Sequence[OpenInput], numbers: Iterable[int]) -> Iterator[Shapes]:
    """Sizes beyond the graph's own `numbers`, which may be bounds, and ranks that are high or differ."""
    for bound in sorted({n for n in numbers if _LONG <= n < _MAX_BOUND})[-2:]:
        yield from islice(with_sizes_set_to(bound + 1, shapes, inputs), 4)
    unranked = [x.name for x in inputs if x.shape is None]
    for shape in [(2, 3, 5, 4), (2, 3, 2, 3, 5)] if unranked else ():
        yield {name: shape if name in unranked else old for name, old in shapes.items()}
    for name in unranked[:4] if len(inputs) > 1 else ():
        yield from ({**shapes, name: other} for other in (shapes[name][1:], (2, *shapes[name])))
