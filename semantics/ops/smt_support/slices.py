"""Slices of symbolic tensors, with bounds as in Python."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.geometry.strided_slice import strided_index
from tfg_dialect.semantics.ops.smt_support.conditions import require_that
from tfg_dialect.semantics.ops.smt_support.sizes import Index, Size, choose, plus, quotient, replaced, times
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["part_along", "picked", "strided_view", "with_new_axis"]


def part_along(x: SymbolicTensor, axis: int, start: Size, length: Size, step: int = 1) -> SymbolicTensor:
    """So many elements of one axis, which must all exist."""
    return x.moved(
        replaced(x.shape, axis, length),
        lambda index: replaced(index, axis, plus(start, times(index[axis], step))),
    )


def _from_the_front(bound: Size, length: Size) -> Size:
    return choose(bound < 0, bound + length, bound)


def _sliced(x: SymbolicTensor, axis: int, start: Size | None, stop: Size | None, step: int) -> SymbolicTensor:
    length = x.shape[axis]
    low, high = (0, length) if step > 0 else (-1, length - 1)

    def clamped(bound: Size | None, default: Size) -> Size:
        if bound is None:
            return default
        position = _from_the_front(bound, length)
        return choose(position < low, low, choose(position > high, high, position))

    first, last = clamped(start, low if step > 0 else high), clamped(stop, high if step > 0 else low)
    span = last - first if step > 0 else first - last
    return part_along(
        x, axis, first, choose(span > 0, quotient(plus(span, abs(step) - 1), abs(step)), 0), step
    )


def picked(x: SymbolicTensor, axis: int, position: Size) -> SymbolicTensor:
    length = x.shape[axis]
    require_that(position >= -length, position < length)
    position = _from_the_front(position, length)
    return x.moved(replaced(x.shape, axis), lambda index: _inserted(index, axis, position))


def with_new_axis(x: SymbolicTensor, axis: int) -> SymbolicTensor:
    return x.reshaped(_inserted(x.shape, axis, 1), lambda index: replaced(index, axis))


def _inserted(index: Index, axis: int, size: Size) -> Index:
    return (*index[:axis], size, *index[axis:])


def strided_view(
    x: SymbolicTensor,
    begin: Sequence[Size],
    end: Sequence[Size],
    strides: Sequence[Size],
    masks: Sequence[int],
) -> SymbolicTensor:
    """What StridedSlice takes from `x`. The masks are as for `strided_index`."""
    if not all(isinstance(step, int) for step in strides):
        raise Unsupported("its strides are not known")
    axis = 0
    # The bounds are passed by their numbers, since terms cannot be compared with an ellipsis.
    for part in strided_index(x.rank, range(len(begin)), range(len(end)), strides, masks):
        if isinstance(part, int):
            x = picked(x, axis, begin[part])
            continue
        if part is None:
            x = with_new_axis(x, axis)
        elif part != slice(None):
            start = None if part.start is None else begin[part.start]
            stop = None if part.stop is None else end[part.stop]
            x = _sliced(x, axis, start, stop, part.step)
        axis += 1
    return x
