"""Computes the output sizes of convolutions and windowed reductions."""

from __future__ import annotations

from collections.abc import Sequence

from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo.base import Axes, check

__all__ = ["window_counts"]


def window_counts(
    sizes: Sequence[int],
    window: Sequence[int],
    strides: Axes | None,
    padding: Array | None,
    base_dilations: Axes | None = None,
    window_dilations: Axes | None = None,
) -> Axes:
    """A setting that is None has no effect."""
    rank = len(sizes)
    steps = [(1,) * rank if given is None else given for given in (strides, base_dilations, window_dilations)]
    check(
        all(len(entries) == rank for entries in (window, *steps)),
        f"the window needs {rank} entries of each kind",
    )
    check(
        all(entry > 0 for entries in (window, *steps) for entry in entries),
        "a window's entries must be positive",
    )
    check(padding is None or padding.shape == (rank, 2), f"the padding must have the shape [{rank}, 2]")
    added = [0] * rank if padding is None else padding.sum(axis=1).tolist()
    counts: list[int] = []
    for size, width, pads, stride, gap, spread in zip(sizes, window, added, *steps, strict=True):
        length, span = (size and (size - 1) * gap + 1) + pads, (width - 1) * spread + 1
        counts.append(max((length - span) // stride + 1, 0))
    return tuple(counts)
