"""Finds inputs that take the branches which no trial has taken.

A branch hangs on comparisons. Each generated input in turn is set to a number `t`, or gets `t` as an open size.
Two runs show how the gap between a comparison's operands moves with `t`, and so where it closes. Inputs that give
the comparisons a new combination of outcomes are steered further, which solves `a == 3 and b == 7` in two steps.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Case, SwitchN
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.semantics.analysis.branches import branches_of
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.input_sizes import open_axes
from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.open_inputs import OpenInput

__all__ = ["steer"]

_MAX_RUNS, _MAX_COST = 400, 40_000
_MAX_COMPARISONS, _MAX_CONSTANTS = 8, 8
_MAX_ELEMENTS = 2**20

_Feeds = Mapping[str, ArrayLike]
_Knob = Callable[[Any], _Feeds | None]
"""Gives the feeds with one input turned to `t`, or None if it cannot be."""


def steer(
    version: Version,
    starts: Mapping[Trial, Result],
    inputs: Sequence[OpenInput],
    constants: GraphConstants,
    *,
    finds_ties: bool = False,
) -> dict[Trial, Result]:
    """New trials, each of which ran a node that none had run.

    With `finds_ties`, also those that bring any comparison to a tie, or to either side of it.
    """
    return _Steering(version, inputs, constants, finds_ties and version.has_compared).search(starts)


class _Steering:
    def __init__(
        self, version: Version, inputs: Sequence[OpenInput], constants: GraphConstants, finds_ties: bool
    ) -> None:
        self._version, self._inputs, self._constants, self._finds_ties = (
            version,
            inputs,
            constants,
            finds_ties,
        )
        self._found: dict[Trial, Result] = {}
        self._outcomes: set[frozenset[tuple[NodeOp, bool]]] = set()
        self._sides: set[tuple[NodeOp, bool, bool]] = set()
        self._pending = deque[Trial]()
        self._runs = self._cost = 0
        self._is_done = not (finds_ties or version.coverage.never_ran())

    def search(self, starts: Mapping[Trial, Result]) -> dict[Trial, Result]:
        # One start for each set of branches that the trials have reached.
        reaching = {frozenset(result.branchings): trial for trial, result in reversed([*starts.items()])}
        self._pending += [trial for branchings, trial in reaching.items() if branchings or self._finds_ties]
        while self._pending and self._inputs and not self._is_done:
            start = self._pending.popleft()
            for wanted in self._inputs:
                self._turn_input(start, wanted)
        return self._found

    def _turn_input(self, start: Trial, wanted: OpenInput) -> None:
        array = np.asarray(start.feeds[wanted.name])

        def fill(t: Any) -> _Feeds | None:
            with np.errstate(all="ignore"):
                value = np.array(t, object if wanted.dtype is DType.STRING else None).astype(array.dtype)
            return {**start.feeds, wanted.name: np.full(array.shape, value, array.dtype)}

        if wanted.dtype is DType.STRING:
            for word in b"", *self._constants.words[: 4 * _MAX_CONSTANTS]:
                self._try(start, fill(word))
        elif wanted.dtype is DType.BOOL:
            self._try(start, fill(not array.all()))
        else:
            is_whole = wanted.dtype.is_integer
            own = self._constants.integers if is_whole else (*self._constants.floats, math.nan, math.inf)
            self._solve(start, fill, is_whole, [0, -1000, 1000, *own[-_MAX_CONSTANTS:]])
        for axis in open_axes(wanted.shape, array.ndim):
            self._solve(start, _resizing(start.feeds, wanted.name, axis), True, [0])

    def _solve(self, start: Trial, knob: _Knob, is_whole: bool, guesses: Sequence[Any]) -> None:
        first, second = self._try(start, knob(1)), self._try(start, knob(2))
        if first is None or second is None:
            return
        for t in dict.fromkeys([*_crossings(first, second, is_whole), *guesses]):
            self._try(start, knob(t))

    def _try(self, start: Trial, feeds: _Feeds | None) -> Result | None:
        if feeds is None or self._is_done:
            return None
        coverage, trial = (
            self._version.coverage,
            replace(start, feeds=feeds, label="inputs steered to a branch or a threshold"),
        )
        ran = len(coverage.ran) + len(coverage.entered)
        result = self._version.run(trial, steers=True)
        self._runs, self._cost = self._runs + 1, self._cost + result.cost
        self._is_done = self._runs >= _MAX_RUNS or self._cost >= _MAX_COST
        outcomes = frozenset((node, holds) for node, (_, holds) in result.comparisons.items())
        sides = {(node, gap >= 0, gap <= 0) for node, (gap, _) in result.comparisons.items()}
        if result.was_stopped:
            return None
        if self._finds_ties and not sides <= self._sides:
            self._found[trial] = result
            self._sides |= sides
        if len(coverage.ran) + len(coverage.entered) > ran:
            self._found[trial] = result
            self._pending.appendleft(trial)
            self._is_done |= not (self._finds_ties or coverage.never_ran())
        elif outcomes not in self._outcomes:
            self._pending.append(trial)
        self._outcomes.add(outcomes)
        return result


def _resizing(feeds: _Feeds, name: str, axis: int) -> _Knob:
    array = np.asarray(feeds[name])

    def resize(size: int) -> _Feeds | None:
        shape = *array.shape[:axis], size, *array.shape[axis + 1 :]
        is_possible = size >= 0 and array.size and math.prod(shape) <= _MAX_ELEMENTS
        return {**feeds, name: np.resize(array, shape)} if is_possible else None

    return resize


def _crossings(at_one: Result, at_two: Result, is_whole: bool) -> Iterator[Any]:
    """Where each gap closes, if it is linear in `t`, and both sides of that."""
    deciding = reachable(at_one.branchings, predecessors)
    moved = [n for n, (gap, _) in at_one.comparisons.items() if at_two.comparisons.get(n, (gap,))[0] != gap]
    for node in sorted(moved, key=lambda node: node not in deciding)[:_MAX_COMPARISONS]:
        gap, slope = at_one.comparisons[node][0], at_two.comparisons[node][0] - at_one.comparisons[node][0]
        for target in range(_branch_count(node)):
            if abs(t := 1 + (target - gap) / slope) < 2**62:
                t, step = (round(t), 1) if is_whole else (t, abs(t) / 8 + 1e-3)
                yield from (t, t + step, t - step)


def _branch_count(node: NodeOp) -> int:
    """The index of a Case counts as a gap, which must reach each of these."""
    if node.has_trait(SwitchN):
        return len(node.outputs)
    return len(branches_of(node)) if node.has_trait(Case) else 1
