"""Orders of axes. A tensor in the order `p` is `tensor.transpose(p)`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias, TypeVar

__all__ = [
    "UNCHANGED",
    "Order",
    "compose",
    "inverse",
    "moves_only_unit_axes",
    "order_for",
    "order_of",
    "permuted",
    "without_axes",
]

_T = TypeVar("_T")

Order: TypeAlias = tuple[int, ...]
UNCHANGED: Order = ()
"""The identity of any rank. It has no other spelling, so an order is true if it moves an axis."""


def order_of(axes: Iterable[int]) -> Order:
    order = tuple(axes)
    return UNCHANGED if order == tuple(range(len(order))) else order


def order_for(rank: int, *, channels_first: bool) -> Order:
    """The order that takes the channels of an image to that place from the other."""
    if rank < 3:
        return UNCHANGED
    return (0, rank - 1, *range(1, rank - 1)) if channels_first else (0, *range(2, rank), 1)


def permuted(entries: Sequence[_T], order: Order) -> tuple[_T, ...]:
    return tuple(entries[axis] for axis in order) if order else tuple(entries)


def compose(first: Order, second: Order) -> Order:
    return order_of(permuted(first, second)) if first else second


def inverse(order: Order) -> Order:
    return tuple(map(order.index, range(len(order))))


def without_axes(order: Order, dropped: Collection[int]) -> Order:
    """The order of the axes that remain, in their new numbers."""
    kept = [axis for axis in order if axis not in dropped]
    return order_of(map(sorted(kept).index, kept))


def moves_only_unit_axes(order: Order, shape: Sequence[int | None]) -> bool:
    """Whether the elements of a tensor of `shape` stay where they are in memory."""
    return not without_axes(order, [axis for axis, size in enumerate(shape) if size == 1])
