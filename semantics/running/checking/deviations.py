"""Measures how far a pass that changes results on purpose has moved them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.comparison import in_double_precision, is_inexact

__all__ = ["Deviations"]


@dataclass
class _Deviation:
    """That of one result, over all trials."""

    elements: int = 0
    unequal: int = 0
    largest_error: float = 0.0
    squared_errors: float = 0.0
    squared_values: float = 0.0
    has_other_shape: bool = False

    def add(self, old: Any, new: Any) -> None:
        if old.shape != new.shape:
            self.has_other_shape = True
            return
        self.elements += old.size
        if not is_inexact(old):
            self.unequal += int(np.count_nonzero(old != new))
            return
        old, new = in_double_precision(old), in_double_precision(new)
        is_finite = np.isfinite(old)
        errors = np.nan_to_num(np.abs(old[is_finite] - new[is_finite]), nan=np.inf, posinf=np.inf)
        self.unequal += int(np.count_nonzero(errors))
        self.largest_error = max(self.largest_error, errors.max(initial=0.0))
        self.squared_errors += np.square(errors).sum()
        self.squared_values += np.square(np.abs(old[is_finite])).sum()

    def describe(self) -> str:
        if self.has_other_shape:
            return "in its shape"
        if not self.largest_error:
            return f"in {self.unequal} of {self.elements} elements"
        if not 0 < self.squared_values < np.inf:
            return f"by up to {self.largest_error:.3g}"
        relative = np.sqrt(self.squared_errors / self.squared_values)
        return f"by up to {self.largest_error:.3g} (relative RMS error {100 * relative:.3g}%)"


class Deviations:
    """Only the user's inputs and those of ordinary size count, since a model is not made for the others."""

    def __init__(self) -> None:
        self._by_result: dict[str, _Deviation] = {}

    def measure(self, trial: Trial, expected: Result, found: Result) -> None:
        for name, old in expected.values.items() if trial.is_tame else ():
            if _are_alike(old, new := found.values.get(name)):
                with np.errstate(all="ignore"):
                    self._by_result.setdefault(name, _Deviation()).add(old, new)

    def described(self) -> dict[str, str]:
        """For each result that has moved, how far."""
        return {
            name: deviation.describe()
            for name, deviation in self._by_result.items()
            if deviation.unequal or deviation.has_other_shape
        }

    @staticmethod
    def unintended(changes: dict[str, str], trial: Trial, expected: Result, found: Result) -> dict[str, str]:
        """The `changes` that other numbers do not explain, such as a new failure or another type."""
        if not trial.is_tame:
            return {}
        before, after = (result.stand_ins.operands | result.values for result in (expected, found))
        return {name: how for name, how in changes.items() if not _is_same_kind(before, after, name)}


def _are_alike(old: Any, new: Any) -> bool:
    return isinstance(old, np.ndarray) and isinstance(new, np.ndarray) and old.dtype == new.dtype


def _is_same_kind(before: dict[str, Any], after: dict[str, Any], name: str) -> bool:
    if name not in before or name not in after:
        return False
    old, new = before[name], after[name]
    return _are_alike(old, new) if isinstance(old, np.ndarray) else type(old) is type(new)
