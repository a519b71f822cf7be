"""Chooses the trials of one entry point."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice

from numpy.typing import ArrayLike

from tfg_dialect.model.interface import EntryPoint
from tfg_dialect.semantics.running.checking.acceptance import Recipe, find_accepted, is_affordable
from tfg_dialect.semantics.running.checking.graph_constants import GraphConstants
from tfg_dialect.semantics.running.checking.input_kinds import (
    EDGE_KINDS,
    ORDINARY,
    POSITIVE,
    USUAL_KINDS,
    Draw,
    InputKind,
    with_integers_below,
)
from tfg_dialect.semantics.running.checking.input_sizes import (
    Shapes,
    large_sizings,
    resizings,
    small_sizings,
    unusual_shapes,
    with_sizes_set_to,
)
from tfg_dialect.semantics.running.checking.trials import Result, Trial, is_failed_check
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.semantics.running.open_inputs import can_be_made, open_inputs

__all__ = ["TrialMaker", "accepted_inputs"]

_BUDGET = 10_000
"""The cost up to which a small graph gets further rounds of trials. Any graph gets one round."""
_MAX_ROUNDS, _ELEMENTS_PER_KIND = 12, 200
_MAX_EDGE_SHAPES, _MAX_SINGLE_INPUTS = 8, 4
_SEARCH_STEPS, _SEARCH_BYTES = 200_000, 2**32
"""The limits while no inputs are known to work. The first attempt has none but the interpreter's."""


def accepted_inputs(
    interpreter: Interpreter, entry: EntryPoint, given: Mapping[str, ArrayLike], seed: int
) -> Mapping[str, ArrayLike]:
    """`given`, and values for the other inputs on which the entry point succeeds, if some can be found."""
    version = Version(interpreter.module, {0: entry}, interpreter.state, {})
    constants = GraphConstants.of(version.module, interpreter.state.assets.values())
    return TrialMaker(version, 0, given, constants, seed).accepted_trial().feeds


class TrialMaker:
    def __init__(
        self,
        version: Version,
        entry: int,
        given: Mapping[str, ArrayLike],
        constants: GraphConstants,
        seed: int,
    ) -> None:
        self._version, self._entry, self._given, self._seed = version, entry, given, seed
        self.constants = constants
        wanted = open_inputs(version.interpreter, version.entries[entry], given)
        self.inputs = [x for x in wanted if can_be_made([size or 2 for size in x.shape or ()])]
        self._count = 0
        self._limits: tuple[int, float] | None = None
        self.trials: dict[Trial, Result] = {}

    def accepted_trial(self) -> Trial:
        """One on which the graph succeeds, or else gets furthest."""
        attempts: dict[Result, Trial] = {}

        def attempt(recipe: Recipe) -> Result:
            trial, result = self._run(recipe, ORDINARY)
            self._limits = self._limits or (max(_SEARCH_STEPS, result.steps), _SEARCH_BYTES)
            attempts[result] = trial
            self._note_check(trial, result)
            return result

        self._base, self._best = find_accepted(self.inputs, attempt)
        self.trials = {attempts[self._best]: self._best} | self.trials
        return attempts[self._best]

    def make(self, strict: bool) -> dict[Trial, Result]:
        self.accepted_trial()
        self._limits = 30 * self._best.steps + 20_000, 30 * self._best.bytes + 2**27
        if self.inputs and self._best.can_tell:
            self._vary(strict)
        elif self._best.stand_ins.op_types:
            rounds = 3 if self._best.cost < _BUDGET // 100 else 1
            for kind in [*USUAL_KINDS[1:], *(EDGE_KINDS if strict else ())] * rounds:
                self._add(self._base, kind)
        return self.trials

    def _vary(self, strict: bool) -> None:
        accepted = self._accepted_shapes()
        shapes = cycle(accepted if self._best.cost < _BUDGET // 2 else accepted[:1])
        kinds = [*USUAL_KINDS, *(EDGE_KINDS if strict else ())]
        # A scalar needs many rounds to take the values that a matrix takes at once.
        fewest = min(math.prod(shape) for shape in self._base.shapes.values()) or 1
        affordable = _BUDGET // (len(kinds) * (self._best.cost + 50))
        rounds = min(_MAX_ROUNDS, affordable, _ELEMENTS_PER_KIND // fewest + 1) // (1 if strict else 3)
        for number in range(max(rounds, 1)):
            for kind in kinds if number else kinds[1:]:
                self._add(self._base._replace(shapes=next(shapes)), kind)
            if len(kinds) % len(accepted) == 0:
                next(shapes)  # Otherwise each kind would keep to one shape.
        for size, label in [(1, "sizes of 1"), (0, "empty tensors")] if strict else ():
            edges = (with_sizes_set_to(size, base, self.inputs) for base in accepted[: 1 + (affordable > 1)])
            for edge in (edge for found in edges for edge in islice(found, _MAX_EDGE_SHAPES)):
                self.keep(*self._run(self._base._replace(shapes=edge), ORDINARY, label))
        if strict and affordable:
            for unusual in unusual_shapes(self._base.shapes, self.inputs, self.constants.integers):
                if is_affordable(unusual, self.inputs):
                    self.keep(*self._run(self._base._replace(shapes=unusual), ORDINARY))

    def _accepted_shapes(self) -> list[Shapes]:
        """Each comes with a trial of ordinary values."""
        base = self._base.shapes
        accepted, tried = [base], {tuple(base.values())}
        # Sizes that keep the last axis come last, since they tell less.
        both = [*resizings(base, self.inputs, small_sizings())]
        candidates = [*both[::2], *both[1::2]]
        # An input of unknown rank may be a scalar, or have more axes.
        unranked = [x.name for x in self.inputs if x.shape is None]
        candidates[2:2] = [{**base, **dict.fromkeys(unranked, shape)} for shape in ((), (2, 3, 5), (7,))]
        most = 6 if self._best.cost < _BUDGET // 10 else 2
        larger = resizings(base, self.inputs, islice(large_sizings(), 8))
        for number, shapes in enumerate([*candidates, *larger]):
            if len(accepted) >= (most if number < len(candidates) else 2):
                break
            if (key := tuple(shapes.values())) not in tried and is_affordable(shapes, self.inputs):
                tried.add(key)
                trial, result = self._run(self._base._replace(shapes=shapes), ORDINARY)
                if self._is_accepted(result):
                    accepted.append(shapes)
                    self.keep(trial, result)
        return accepted

    def _add(self, base: Recipe, kind: InputKind) -> None:
        """If the graph refuses the kind in all inputs, it is tried in fewer."""
        tried = set[object]()
        limits = [100, 10]
        for kinds in self._mixes(kind, limits):
            if (recipe := base._replace(kinds=kinds)).key not in tried:
                tried.add(recipe.key)
                trial, result = self._run(recipe, kind)
                if len(tried) == 1 or self._is_accepted(result):
                    self.keep(trial, result)
                if self._is_accepted(result):
                    return
                if len(tried) == 1:
                    limits[:0] = _index_limits(result)

    def _mixes(self, kind: InputKind, limits: Sequence[int]) -> Iterator[Mapping[str, InputKind]]:
        """`limits` are those to try for integers. They are read after the first mix has run."""
        base = self._base.kinds
        yield dict.fromkeys(base, kind)
        free = [x for x in self.inputs if base[x.name] is ORDINARY]
        if any(x.dtype.is_integer for x in free):
            for narrowed in [with_integers_below(kind, limit) for limit in limits]:
                yield {**base, **{x.name: narrowed for x in free}}
        if others := [x for x in free if not x.dtype.is_integer]:
            yield {**base, **{x.name: kind for x in others}}
        start = self._count % max(len(self.inputs), 1)
        for wanted in [*self.inputs[start:], *self.inputs[:start]][:_MAX_SINGLE_INPUTS]:
            yield {**base, wanted.name: kind}
        yield base  # At least with other numbers.

    def _is_accepted(self, result: Result) -> bool:
        return len(result.failures) <= len(self._best.failures) and result.is_empty <= self._best.is_empty

    def keep(self, trial: Trial, result: Result) -> None:
        if result.can_tell and not result.was_stopped:
            self.trials[trial] = result

    def _note_check(self, trial: Trial, result: Result) -> None:
        """One attempt that fails an Assert is kept, since a pass must not lose that failure."""
        if not self.trials and any(map(is_failed_check, result.failures.values())):
            self.trials[trial] = result

    def limited(self, trial: Trial) -> Trial:
        """Wild inputs can make a loop or a tensor huge, which would only waste time."""
        return (
            trial
            if self._limits is None
            else replace(trial, max_steps=self._limits[0], max_bytes=self._limits[1])
        )

    def _describe(self, recipe: Recipe, kind: InputKind) -> str:
        if not self.inputs:
            return "those given" if self._given else "none"
        # The kind that is on trial comes first, and then those of the inputs that refused it.
        inputs = sorted(self.inputs, key=lambda x: recipe.kinds[x.name].name != kind.name)
        return " and ".join(dict.fromkeys(recipe.kinds[x.name].describe(x.dtype) for x in inputs))

    def _run(self, recipe: Recipe, kind: InputKind, label: str = "") -> tuple[Trial, Result]:
        self._count += 1
        feeds = dict(self._given)
        for wanted in self.inputs:
            generator = wanted.generator(self._seed, self._count)
            draw = Draw(generator, wanted.dtype, recipe.shapes[wanted.name], self.constants)
            feeds[wanted.name] = recipe.kinds[wanted.name].make(draw)
        if not label:
            label = self._describe(recipe, kind)
        # The graph may take the integers of a stand-in as indices.
        is_bold = kind is not ORDINARY and all(each is kind for each in recipe.kinds.values())
        stand_in_kind = kind if is_bold else with_integers_below(kind, 2)
        trial = self.limited(
            Trial(self._entry, feeds, label, self._seed * 2**16 + self._count, stand_in_kind)
        )
        trial.is_tame = kind in (ORDINARY, POSITIVE)
        return trial, self._version.run(trial)


def _index_limits(result: Result) -> list[int]:
    """The rows of the table in which the innermost failing node may have looked something up."""
    operands = next(reversed(result.stuck.values()), ())
    return [x.shape[0] for x in operands[:1] if x is not None and x.ndim and x.shape[0]]
