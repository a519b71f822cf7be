"""How two constants differ, where they are too large to show side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.exporters.pictures.diagram import SHOWN_ELEMENTS
from tfg_dialect.ir.tensor import Array, TensorAttr

__all__ = ["tensor_change"]

_BLOCK = 2**20


def tensor_change(old: Attribute | None, new: Attribute | None) -> str | None:
    """None unless both are large constants of one type and shape. The cost is that of their stored elements."""
    if not isinstance(old, TensorAttr) or not isinstance(new, TensorAttr) or old.size <= SHOWN_ELEMENTS:
        return None
    before, after = old.data.without_repeats, new.data.without_repeats
    if before is None or after is None or (old.dtype, old.shape) != (new.dtype, new.shape):
        return None
    stored, is_real = max(len(before), len(after)), old.dtype.is_floating or old.dtype.is_integer
    count, first, error = 0, "", 0.0
    for positions, a, b in _differing(before, after):
        # The last stored element stands for all that follow it.
        count += len(positions) + (old.size - stored if positions[-1] == stored - 1 else 0)
        first = first or f"{_index(int(positions[0]), old.shape)}: {a[0]!s} -> {b[0]!s}"
        if is_real:
            with np.errstate(all="ignore"):
                error = np.abs(a.astype(np.float64) - b.astype(np.float64)).max(initial=error)
    extent = f", by up to {error:.3g}" if error > 0 else ""
    return f"{count} of {old.size} elements differ{extent}; the first at {first}" if count else None


def _differing(before: Array, after: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Block by block, the flat positions at which any bit differs, and the elements there."""
    stored = max(len(before), len(after))
    for start in range(0, stored, _BLOCK):
        positions = np.arange(start, min(start + _BLOCK, stored))
        a, b = (side.take(positions, mode="clip") for side in (before, after))
        bits = object if a.dtype == object else f"V{a.itemsize}"
        if (differs := a.view(bits) != b.view(bits)).any():
            yield positions[differs], a[differs], b[differs]


def _index(position: int, shape: Sequence[int]) -> list[int]:
    """As `np.unravel_index`, which refuses the shape of a huge splat."""
    index: list[int] = []
    for size in reversed(shape):
        position, coordinate = divmod(position, size)
        index.insert(0, coordinate)
    return index
