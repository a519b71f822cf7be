"""Axis numbers and split sizes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfg_dialect.semantics.errors import require

__all__ = ["channel_axis", "distinct_axes", "positive_axis", "split_sizes"]


def positive_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def distinct_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    positive = tuple(positive_axis(axis, rank) for axis in axes)
    require(len(set(positive)) == len(positive), f"axes {list(positive)} contain a duplicate")
    return positive


def channel_axis(data_format: str, rank: int) -> int:
    return 1 if data_format.startswith("NC") else rank - 1


def split_sizes(sizes: Sequence[int], total: int) -> list[int]:
    """The sizes of SplitV's parts, where one -1 stands for the rest."""
    rest = total - sum(size for size in sizes if size != -1)
    parts = [rest if size == -1 else size for size in sizes]
    require(
        sum(parts) == total and min(parts) >= 0 and sizes.count(-1) < 2, f"cannot split {total} as {sizes}"
    )
    return parts
