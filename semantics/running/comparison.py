"""Whether two results of a run are the same, and if not, by how much they differ."""

from __future__ import annotations

import zlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.ops.kernel_support.copying import without_repeats
from tfg_dialect.semantics.ops.kernel_support.values import TensorList

__all__ = [
    "difference",
    "digest",
    "in_double_precision",
    "is_inexact",
    "is_telling",
    "tensors_in",
    "typical_size",
]

_TOLERANCES = {8: 1e-9, 4: 1e-4}
_NARROW_TOLERANCE = 2e-2


def in_double_precision(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def is_inexact(array: np.ndarray[Any, Any]) -> bool:
    return DType.from_numpy(array.dtype).is_inexact


def is_telling(value: Any) -> bool:
    """Whether agreeing on this value says anything. It does not for a resource, or if all of it is NaN."""
    if isinstance(value, np.ndarray):
        starts_with_nan = value.size and is_inexact(value) and np.isnan(value.flat[0])
        return not (starts_with_nan and np.isnan(without_repeats(value)[0]).all())
    return value is None or isinstance(value, TensorList | list)


def tensors_in(value: Any) -> list[Any]:
    """The items of a tensor list, the arrays of a table, or else the value itself."""
    return [*value.items] if isinstance(value, TensorList) else value if isinstance(value, list) else [value]


def digest(value: Any) -> Hashable:
    """Equal for equal values. It tells resources apart by their classes only."""
    if isinstance(value, TensorList):
        return tuple(map(digest, value.items))
    if not isinstance(value, np.ndarray):
        return type(value)
    stored = without_repeats(value)[0]
    content = tuple(stored.flat) if value.dtype == object else zlib.crc32(stored.tobytes())
    return value.dtype, value.shape, content


def typical_size(array: Any) -> float:
    """The median size of the finite elements that are not zero."""
    sizes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.median(sizes.astype(np.float64))) if sizes.size else 0.0


def difference(
    expected: Any,
    found: Any,
    tolerance: float | None = None,
    *,
    signed_zeros: bool = False,
    slack: Any = None,
) -> str | None:
    """Floats may differ by `tolerance` times the sum of their size and the tensor's median size.

    With a tolerance of 0 the signs of zeros count too. `slack` is a further error that each element may have.
    """
    if type(expected) is not type(found):
        return "it is another kind of value"
    if isinstance(expected, TensorList | list):
        items, others = tensors_in(expected), tensors_in(found)
        if len(items) != len(others):
            return f"it has {len(others)} items, not {len(items)}"
        pairs = zip(items, others, strict=True)
        return next(
            filter(None, (difference(a, b, tolerance, signed_zeros=signed_zeros) for a, b in pairs)), None
        )
    if not isinstance(expected, np.ndarray) or expected is found:
        return None
    if (expected.dtype, expected.shape) != (found.dtype, found.shape):
        return f"it is {found.dtype}{list(found.shape)}, not {expected.dtype}{list(expected.shape)}"
    total = expected.size
    if slack is None:
        expected, found = without_repeats(expected, found)
    bits = f"u{expected.itemsize}"
    if expected.dtype.kind == "f" and np.array_equal(expected.view(bits), found.view(bits)):
        return None
    with np.errstate(all="ignore"):
        wrong, error = _errors(expected, found, tolerance, signed_zeros or tolerance == 0)
        if slack is not None:
            wrong = wrong & ~((slack > 0) & (error <= slack))
    if not wrong.any():
        return None
    worst = np.unravel_index(np.where(wrong, error, -1).argmax(), wrong.shape)
    size = "" if expected.dtype.kind in "bO" else f", by up to {error[worst]:.3g}"
    size = ", in the sign of zero" if is_inexact(expected) and not error[worst] else size
    place = f" at {list(map(int, worst))}" if worst else ""
    count = int(wrong.sum()) * (total // wrong.size)
    return f"{count} of {total} elements differ{size}: {found[worst]!s} instead of {expected[worst]!s}{place}"


def _errors(expected: Any, found: Any, tolerance: float | None, signed_zeros: bool) -> tuple[Any, Any]:
    """Which elements are wrong, and the error of each."""
    unequal = np.asarray(expected != found)
    if expected.dtype.kind in "bO" or not (unequal.any() or signed_zeros):
        return unequal, unequal
    is_complex = expected.dtype.kind == "c"
    a, b = in_double_precision(expected), in_double_precision(found)
    error = np.asarray(np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
    if not is_inexact(expected):
        return unequal, error
    if tolerance is None:
        tolerance = _TOLERANCES.get(expected.itemsize // (1 + is_complex), _NARROW_TOLERANCE)
    is_close = np.isfinite(a) & (error <= tolerance * (np.abs(a) + typical_size(a)))
    wrong = unequal & ~is_close
    if signed_zeros:
        wrong = wrong | ((a == b) & (np.signbit(a.real) != np.signbit(b.real)))
    return np.asarray(wrong & ~(np.isnan(a) & np.isnan(b))), error
