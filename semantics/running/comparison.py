"""Whether two results of a run are the same, and if not, by how much they differ."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.kernel_support.copying import without_repeats
from tfg_dialect.semantics.ops.kernel_support.values import TensorList

__all__ = ["difference", "is_telling"]

_TOLERANCES = {8: 1e-9, 4: 1e-4}
_NARROW_TOLERANCE = 2e-2


def _is_inexact(array: np.ndarray[Any, Any]) -> bool:
    dtype = DType.from_numpy(array.dtype)
    return dtype.is_floating or dtype.is_complex


def is_telling(value: Any) -> bool:
    """Whether agreeing on this value says anything. It does not for a resource, or if all of it is NaN."""
    if isinstance(value, np.ndarray):
        return not (value.size and _is_inexact(value) and np.isnan(without_repeats(value)[0]).all())
    return value is None or isinstance(value, TensorList)


def difference(expected: Any, found: Any, tolerance: float | None = None) -> str | None:
    """Floats may differ by `tolerance` times the sum of their size and the tensor's median size.

    With a tolerance of 0 the signs of zeros count too.
    """
    if type(expected) is not type(found):
        return "it is another kind of value"
    if isinstance(expected, TensorList):
        if len(expected.items) != len(found.items):
            return f"it has {len(found.items)} items, not {len(expected.items)}"
        pairs = zip(expected.items, found.items, strict=True)
        return next(filter(None, (difference(a, b, tolerance) for a, b in pairs)), None)
    if not isinstance(expected, np.ndarray) or expected is found:
        return None
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"it is {found.dtype}{list(found.shape)}, not {expected.dtype}{list(expected.shape)}"
    total, (expected, found) = expected.size, without_repeats(expected, found)
    with np.errstate(all="ignore"):
        wrong, error = _errors(expected, found, tolerance)
    if not wrong.any():
        return None
    worst = np.unravel_index(np.where(wrong, error, -1).argmax(), wrong.shape)
    size = "" if expected.dtype.kind in "bO" else f", by up to {error[worst]:.3g}"
    place = f" at {list(map(int, worst))}" if worst else ""
    count = int(wrong.sum()) * (total // wrong.size)
    return f"{count} of {total} elements differ{size}: {found[worst]!s} for {expected[worst]!s}{place}"


def _errors(expected: Any, found: Any, tolerance: float | None) -> tuple[Any, Any]:
    """Which elements are wrong, and the error of each."""
    unequal = np.asarray(expected != found)
    if expected.dtype.kind in "bO" or not (unequal.any() or tolerance == 0):
        return unequal, unequal
    is_complex = expected.dtype.kind == "c"
    a, b = (x.astype(np.complex128 if is_complex else np.float64) for x in (expected, found))
    error = np.asarray(np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
    if not _is_inexact(expected):
        return unequal, error
    if tolerance is None:
        tolerance = _TOLERANCES.get(expected.itemsize // (1 + is_complex), _NARROW_TOLERANCE)
    sizes = np.abs(a[np.isfinite(a) & (a != 0)])
    is_close = np.isfinite(a) & (error <= tolerance * (np.abs(a) + (np.median(sizes) if sizes.size else 0)))
    wrong = unequal & ~is_close
    if tolerance == 0:
        wrong = wrong | (np.signbit(a.real) != np.signbit(b.real))
    return np.asarray(wrong & ~(np.isnan(a) & np.isnan(b))), error
