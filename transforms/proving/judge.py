"""Runs a graph before and after a rule in the interpreter, and compares the results as the rule's claim asks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Check
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals
from tfg_dialect.semantics.running.checking.rounding import slack_of
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.semantics.running.executor import failed_node
from tfg_dialect.semantics.running.interpreter import Outcome
from tfg_dialect.transforms.proving.rounding import (
    Noise,
    Rounding,
    is_finite,
    is_float,
    is_moderate,
    is_moderate_constant,
    moderated,
)
from tfg_dialect.transforms.proving.runner import Run, Runner
from tfg_dialect.transforms.proving.verdicts import array_text
from tfg_dialect.transforms.rules.claims import Claim

__all__ = ["Difference", "Judge"]

_Feeds = Mapping[str, Array]
_NOISY_RUNS = 24
_FEW_ELEMENTS = 8
_EXACT_TOLERANCES = {4: 1e-5, 8: 1e-12}
"""By the size of a float: how far two kernels for one formula may be apart."""
_LEAST_TOLERANCE = math.ulp(0)
"""Unlike a tolerance of 0, it lets the signs of zeros differ."""


class Difference(NamedTuple):
    message: str
    feeds: _Feeds
    is_in_floats: bool = False


class Judge:
    """`constants` are those that were drawn for the case, which a claim may exclude as it does inputs."""

    def __init__(self, before: ModuleOp, after: ModuleOp, constants: Sequence[Array] = ()) -> None:
        self._before, self._after, self._constants = Runner(before), Runner(after), constants
        self.has_compared = self.is_outside_claim = False
        self.has_rounded = False
        """Whether a result has differed by rounding, and by more than the sign of a zero."""
        self.obstacle = ""
        """Why a run could not be compared."""
        self.inexact_ops: set[str] = set()
        """The ops for whose sake the results of an exact rule were let differ by rounding."""

    def difference(self, feeds: _Feeds, claim: Claim) -> Difference | None:
        with np.errstate(all="ignore"):
            return self._difference(feeds, claim) if claim.exact else self._on_moderate_values(feeds, claim)

    def _on_moderate_values(self, feeds: _Feeds, claim: Claim) -> Difference | None:
        if not all(map(is_moderate_constant, self._constants)):
            return None
        return self._difference({name: moderated(x) for name, x in feeds.items()}, claim)

    def _difference(self, feeds: _Feeds, claim: Claim) -> Difference | None:
        old = self._before.run(feeds)
        values = [*feeds.values(), *(x for firing in old.firings for x in firing.outputs)]
        if claim.finite and not all(map(is_finite, values)):
            self.is_outside_claim = True
            return None
        new = self._after.run(feeds)
        if message := self._changed_failure(old.outcome, new.outcome):
            return Difference(message, feeds)
        names = [name for name in old.outcome.values if name in new.outcome.values]
        self.has_compared |= bool(names)
        messages = {name: difference(*_results(name, old, new), 0) for name in names}
        if not (changed := {name: message for name, message in messages.items() if message}):
            return None

        firings = [*old.firings, *new.firings]
        rounding = {f.node: kind for f in firings if (kind := Rounding.of(*f, is_exact_rule=claim.exact))}
        # Whether a sum of huge terms overflows depends on their order, which TensorFlow leaves open.
        if claim.exact and Rounding.EVERYWHERE in rounding.values() and not self._are_moderate(feeds):
            return self._on_moderate_values(feeds, claim)
        for name, message in changed.items():
            cause = self._beyond_rounding(name, old, new, feeds, rounding, claim) if rounding else message
            if cause:
                return Difference(
                    _described(name, old, new, cause), feeds, is_float(old.outcome.values[name])
                )
        self.has_rounded |= any(difference(*_results(name, old, new), _LEAST_TOLERANCE) for name in changed)
        self.inexact_ops.update(node.op_type for node in rounding if claim.exact)
        return None

    def _are_moderate(self, feeds: _Feeds) -> bool:
        return all(map(is_moderate, feeds.values())) and all(map(is_moderate_constant, self._constants))

    def _changed_failure(self, old: Outcome, new: Outcome) -> str | None:
        for name, error in old.failures.items():
            if isinstance(error, Unsupported):
                self.obstacle = str(error)
            node = failed_node(error)
            if node is not None and node.has_trait(Check) and name in new.values:
                return f"'{name}' no longer waits for {node.describe()}, which fails"
        for name, error in new.failures.items():
            if name in old.values and not isinstance(error, Unsupported):
                return f"'{name}' fails: {error}"
            if isinstance(error, Unsupported):
                self.obstacle = str(error)
        return None

    def _beyond_rounding(
        self, name: str, old: Run, new: Run, feeds: _Feeds, rounding: Mapping[NodeOp, Rounding], claim: Claim
    ) -> str | None:
        expected, found = _results(name, old, new)
        tolerance = (
            _EXACT_TOLERANCES.get(np.real(expected).itemsize) if claim.exact and is_float(expected) else None
        )
        message = difference(expected, found, tolerance)
        # An exact rule may not change an index or a truth value, whichever ops it has.
        if not message or not isinstance(expected, np.ndarray) or (claim.exact and not is_float(expected)):
            return message
        if expected.shape != getattr(found, "shape", None):
            return message
        is_excusable = np.isfinite(expected) & np.isfinite(found) if is_float(expected) else True
        if difference(expected, found, tolerance, slack=np.where(is_excusable, np.inf, 0)):
            return message
        slack: Any = np.zeros(expected.shape)
        # An exact rule may not lose digits that the graph had.
        sides = (
            [(self._before, expected)] if claim.exact else [(self._before, expected), (self._after, found)]
        )
        # Noise on one node may happen to cancel that on another, so it takes many runs to be sure.
        for number in range(_NOISY_RUNS):
            for runner, value in sides:
                noisy = runner.run(feeds, Noise(number // 2, (-1) ** number), rounding).outcome
                if (moved := slack_of(value, noisy.values.get(name))) is not None:
                    slack = np.maximum(slack, np.where(is_excusable, moved, 0))
            if (message := difference(expected, found, tolerance, slack=slack)) is None:
                break
        return message


def _described(name: str, old: Run, new: Run, difference: str) -> str:
    values = [run.outcome.values[name] for run in (old, new)]
    if all(isinstance(x, np.ndarray) and x.size <= _FEW_ELEMENTS for x in values):
        return f"'{name}' was {array_text(values[0])}, and is now {array_text(values[1])}"
    return f"'{name}': {difference}"


def _results(name: str, old: Run, new: Run) -> tuple[Any, Any]:
    """Arithmetic on TensorFlow's CPU takes a subnormal number for zero, so they are compared as zeros."""
    expected, found = (run.outcome.values[name] for run in (old, new))
    return (
        (flush_subnormals(expected), flush_subnormals(found))
        if is_float(expected) and is_float(found)
        else (expected, found)
    )
