"""Shapes for an operand, and values for an operand that holds axes, sizes or indices.

Nothing here knows an op. These are the ways in which one operand of any op tends to fit another, and running
the op shows which of them is right.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from tfg_dialect.transforms.proving.cases.choices import Choices, Place
from tfg_dialect.transforms.proving.cases.hints import Hints

__all__ = ["Picker", "index_value", "operand_shape", "shape_of_rank"]

_RANKS = 0, 1, 2, 3, 4, 5
_MAX_HINTED_SIZE = 2048

_Shape = tuple[int, ...]


class Picker(NamedTuple):
    """Decides about one operand or attribute of the node at `place`."""

    choices: Choices
    place: Place
    subject: str
    hints: Hints

    def __call__(
        self, what: str, options: Sequence[Any], first: float = 0.0, typical: Sequence[Any] = ()
    ) -> Any:
        """`first` is the chance of taking the first option outright. A typical case draws among `typical`."""
        likely = self.choices.prefer_first(options, first) or (typical if typical and self.is_typical else ())
        return self.choices.pick(self.place, f"{self.subject} {what}", options, likely)

    @property
    def is_typical(self) -> bool:
        """Scalars and empty tensors fit most ops and show few mistakes, so most cases keep clear of them."""
        return self.choices.pick((), "is typical", (False, True, True, True))

    def rank(self) -> int:
        usual = self.choices.pick((), "rank", _RANKS, (1, 2, 2, 3, 3, 4, 4, 5) if self.is_typical else ())
        rank = self("rank", ("usual", *_RANKS), first=0.6, typical=_RANKS[1:])
        return usual if rank == "usual" else rank

    def size(self, axis: object) -> int:
        """In some cases most sizes are equal, which makes it likely that separate parts of a pattern fit."""
        usual = self.choices.pick((), "size", (1, 2, 3, 4), (2, 3, 4) if self.is_typical else ())
        are_equal = self.choices.pick((), "are sizes equal", (True, False, False))
        hinted = [n + step for n in self.hints.integers if 4 < n <= _MAX_HINTED_SIZE for step in (0, 1)]
        options = (*(1, "usual", 2, 3, 4) * 2, 0, 5, 6, *hinted)
        size = self(f"size {axis}", options, typical=(1, *("usual", 2, 3, 4) * 3, 5, 6))
        return usual if size == "usual" or (are_equal and 1 <= size <= 4) else size

    def sizes(self, count: int) -> _Shape:
        return tuple(map(self.size, range(count)))

    def axis(self, rank: int, what: str = "axis") -> int:
        return self(what, [*range(max(rank, 1)), *range(-1, -max(rank, 1) - 1, -1)])

    def each(self, what: str, shape: Sequence[int], options: Callable[[int], Sequence[int]]) -> list[int]:
        return [self(f"{what} {axis}", options(size), first=0.3) for axis, size in enumerate(shape)]


def _other_along_one_axis(pick: Picker, other: _Shape) -> _Shape:
    axis = pick.axis(len(other)) % max(len(other), 1)
    return (*other[:axis], pick.size(axis), *other[axis + 1 :])[: len(other)]


def _batch(pick: Picker, other: _Shape) -> _Shape:
    return other[:-2] if pick("has a batch", (False, True)) else ()


def _window(pick: Picker, axes: _Shape) -> Sequence[int]:
    size = pick("window", (1, 2, 3, "uneven", *(n for n in pick.hints.integers if 3 < n < 8)))
    return pick.each("window", axes, lambda _: (1, 2, 3)) if size == "uneven" else [size] * len(axes)


def _channels(pick: Picker, other: _Shape) -> _Shape:
    return other[-1:] if pick("are channels last", (True, False), first=0.6) else other[1:2]


_SHAPES: dict[str, Callable[[Picker, _Shape], Sequence[int]]] = {
    "scalar": lambda pick, other: (),
    "the same": lambda pick, other: other,
    "one for each channel": _channels,
    "its last axes": lambda pick, other: other[pick("first axis", range(len(other) + 1)) :],
    "its first axes": lambda pick, other: other[: pick("axes", range(len(other) + 1))],
    "broadcast to it": lambda pick, other: pick.each("stays", other, lambda size: (1, size)),
    "it is broadcast": lambda pick, other: (
        *(pick.size(f"new {axis}") for axis in range(pick("more axes", (0, 1)))),
        *(pick.size(axis) if size == 1 else size for axis, size in enumerate(other)),
    ),
    "other along one axis": _other_along_one_axis,
    "right factor": lambda pick, other: (*_batch(pick, other), *other[-1:], pick.size(0)),
    "left factor": lambda pick, other: (*_batch(pick, other), pick.size(0), *other[-2:-1]),
    "transposed factor": lambda pick, other: (*_batch(pick, other), pick.size(0), *other[-1:]),
    "filter": lambda pick, other: (
        *_window(pick, other[2:]),
        *_channels(pick, other),
        pick.size(0),
    ),
    "unrelated": lambda pick, other: pick.sizes(pick.rank()),
}
_SHAPE_NAMES = (*["scalar"] * 2, *["the same"] * 3, *_SHAPES)


def operand_shape(pick: Picker, others: Sequence[_Shape]) -> _Shape:
    """`others` are the shapes of the tensors that it may have to fit, the likeliest last."""
    if not others:
        return pick.sizes(pick.rank())
    other = others[-pick("fits", range(1, len(others) + 1), first=0.5)]
    return tuple(_SHAPES[pick("shape", _SHAPE_NAMES)](pick, other))


def shape_of_rank(pick: Picker, others: Sequence[_Shape], rank: int) -> _Shape:
    """The last axes of the likeliest other tensor, if that has enough of them."""
    other = others[-1] if others else ()
    return other[len(other) - rank :] if len(other) >= rank else pick.sizes(rank)


def _axes(pick: Picker, shape: _Shape) -> list[int]:
    offset = pick("counted from", (0, -len(shape)), first=0.5)
    return [axis + offset for axis in range(len(shape)) if pick(f"has axis {axis}", (False, True))]


def _permutation(pick: Picker, shape: _Shape) -> list[int]:
    rank = len(shape)
    offset = pick("counted from", (0, -rank), first=0.9)
    return [axis + offset for axis in pick("order", [*permutations(range(min(rank, 5)))])]


def _reshaped(pick: Picker, shape: _Shape) -> list[int]:
    """Another shape with as many elements, perhaps with a -1 in it."""
    count, sizes = math.prod(shape), list[int]()
    for axis in range(pick("new rank", (1, 0, 2, 3, 4)) - 1):
        divisors = [n for n in range(1, min(count, 12) + 1) if count % n == 0] if count else (0, 1, 2, 3)
        sizes.append(pick(f"new size {axis}", divisors))
        count //= sizes[-1] or 1
    if pick("new rank", (1, 0, 2, 3, 4)):
        sizes.append(count)
    return _with_open_size(pick, sizes)


def _with_open_size(pick: Picker, sizes: Sequence[int]) -> list[int]:
    position = pick("open size", range(-1, len(sizes)), first=0.4)
    return [-1 if axis == position else size for axis, size in enumerate(sizes)]


def _with_a_one(pick: Picker, shape: _Shape) -> list[int]:
    axis = pick("new axis", range(len(shape) + 1))
    return _with_open_size(pick, [*shape[:axis], 1, *shape[axis:]])


def _parts(pick: Picker, shape: _Shape) -> list[int]:
    rest, parts = shape[pick.axis(len(shape))] if shape else 1, list[int]()
    for part in range(pick("parts", (1, 2, 3)) - 1):
        parts.append(pick(f"part {part}", range(min(rest, 6) + 1)))
        rest -= parts[-1]
    return _with_open_size(pick, [*parts, rest])


def _pairs(pick: Picker, shape: _Shape) -> list[list[int]]:
    axes = shape[1:-1] if pick("without the outer axes", (False, True)) else shape
    if pick("is all zeros", (True, False, False)):
        return [[0, 0] for _ in axes]
    before, after = (pick.each(side, axes, lambda _: (0, 1, 2)) for side in ("before", "after"))
    return [*map(list, zip(before, after, strict=True))]


def _indices(pick: Picker, shape: _Shape) -> list[int]:
    return pick.each("index", [min(shape, default=1)] * pick("count", (1, 2, 3, 4)), lambda n: range(n or 1))


_Maker = Callable[[Picker, _Shape], Any]
_SCALARS: dict[str, _Maker] = {
    "axis": lambda pick, shape: pick.axis(len(shape) + pick("new axes", (0, 1), first=0.5)),
    "small number": lambda pick, shape: pick("number", (1, 2, 3, 0, *pick.hints.integers)),
}
_MATRICES: dict[str, _Maker] = {
    "a pair for each axis": _pairs,
    "a column of indices": lambda pick, shape: [[position] for position in _indices(pick, shape)],
}
_VECTORS: dict[str, _Maker] = {
    "one axis in a list": lambda pick, shape: [pick.axis(len(shape))],
    "axes": _axes,
    "its shape": _with_open_size,
    "zeros": lambda pick, shape: [0] * len(shape),
    "ones": lambda pick, shape: [1] * len(shape),
    "all the rest": lambda pick, shape: [-1] * len(shape),
    "permutation": _permutation,
    "another shape": _reshaped,
    "its shape with a one": _with_a_one,
    "its shape without ones": lambda pick, shape: [size for size in shape if size != 1],
    "a larger shape": lambda pick, shape: [*_SHAPES["it is broadcast"](pick, shape)],
    "a small number for each axis": lambda pick, shape: pick.each("step", shape, lambda _: (1, 0, 2, -1)),
    "a position on each axis": lambda pick, shape: pick.each("at", shape, lambda n: range(min(n, 6) + 1)),
    "parts of an axis": _parts,
    "indices": _indices,
    "one for each row": lambda pick, shape: sorted(pick.each("row", [2] * min((*shape, 1)[0], 6), range)),
    "a few sizes": lambda pick, shape: [*pick.sizes(pick("count", (1, 2, 3)))],
    "one for each inner axis": lambda pick, shape: [pick("factor", (1, 2, 3))] * len(shape[2:]),
}


def index_value(pick: Picker, others: Sequence[_Shape], ranks: Sequence[int] = ()) -> Any:
    """A number or nested lists of numbers, for an op whose data has the last of these shapes."""
    shape = others[-pick("fits", range(1, len(others) + 1), first=0.8)] if others else ()
    makers = {
        name: make
        for rank, group in enumerate((_SCALARS, _VECTORS, _MATRICES))
        for name, make in group.items()
        if not ranks or rank in ranks
    }
    if pick.hints.lists:
        makers["from the rule"] = lambda pick, _: [*pick("list", pick.hints.lists)]
    return makers[pick("index", [*makers, *makers.keys() & {"axis"}])](pick, shape)
