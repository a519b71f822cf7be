"""The cases in which an inexact kernel is certain to match TensorFlow's result bit for bit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.kernel_support.type_sets import WIDE_FLOATS

__all__ = [
    "KernelRun",
    "contracts_without_rounding",
    "has_no_ties",
    "is_correctly_rounded",
    "multiplies_without_rounding",
    "stays_on_grid",
    "sums_without_rounding",
]

_FRACTION_BITS = 0, 4, 8


class KernelRun(NamedTuple):
    """The inputs of a kernel, and its first result, which holds floats."""

    inputs: Sequence[Array]
    result: Array
    run_on: Callable[[Sequence[Array]], Array]
    """Runs the kernel on other inputs."""

    @property
    def floats(self) -> list[Array]:
        """The inputs that are not axes or indices."""
        return [x for x in self.inputs if x.dtype == self.result.dtype]


def _is_ordinary(x: Array, dtype: np.dtype[Any]) -> bool:
    tiny = np.finfo(np.float64 if dtype == np.float64 else np.float32).tiny
    return bool(((np.abs(x) >= tiny) | ((x == 0) & ~np.signbit(x))).all())


def has_no_ties(run: KernelRun) -> bool:
    """For ops that pick an operand. The choice matters only among NaNs, and numbers that count as zero."""
    return all(_is_ordinary(x.astype(np.float64), x.dtype) for x in run.floats)


def is_correctly_rounded(run: KernelRun) -> bool:
    """For ops whose result IEEE 754 prescribes, as long as the numbers are ordinary."""
    dtype = run.result.dtype
    return dtype in WIDE_FLOATS and _is_ordinary(run.inputs[0], dtype) and bool(np.isfinite(run.result).all())


def stays_on_grid(
    run: KernelRun, bound: Callable[[], float], factors: int = 1, grids: Sequence[int] = _FRACTION_BITS
) -> bool:
    """Whether all operands lie on one grid of binary fractions, and no partial result outgrows the mantissa.

    `bound` gives the most that a partial result can be, and a term is a product of `factors` operands.
    """
    result, floats = run.result, run.floats
    # The sign of a zero would depend on whether the sum starts from zero or from its first term.
    if result.dtype not in WIDE_FLOATS or (not result.all() and any(np.signbit(x).any() for x in floats)):
        return False
    bits = next((b for b in grids if all(((x * 2**b) % 1 == 0).all() for x in floats)), None)
    return bits is not None and bound() * 2 ** (bits * factors) < 2 ** np.finfo(result.dtype).nmant


def _largest_without_cancelling(run: KernelRun) -> float:
    magnitudes = [np.abs(x) if x.dtype == run.result.dtype else x for x in run.inputs]
    return float(np.max(run.run_on(magnitudes), initial=0))


def sums_without_rounding(run: KernelRun) -> bool:
    return stays_on_grid(run, lambda: _largest_without_cancelling(run))


def contracts_without_rounding(run: KernelRun) -> bool:
    return stays_on_grid(run, lambda: _largest_without_cancelling(run), factors=2)


def multiplies_without_rounding(run: KernelRun) -> bool:
    """Only for whole numbers. A zero would hide how large a partial product gets."""
    return bool(run.floats[0].all()) and stays_on_grid(
        run, lambda: _largest_without_cancelling(run), grids=[0]
    )
