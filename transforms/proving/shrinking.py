"""Makes a counterexample small: first the graph and its shapes, then the values of its inputs."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from itertools import chain, islice
from random import Random

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.transforms.proving.cases.allowed import DTYPES
from tfg_dialect.transforms.proving.cases.case import Case, LeafKind
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.contexts import PLAIN, contexts_for
from tfg_dialect.transforms.proving.experiment import KINDS, Experiment, Failure
from tfg_dialect.transforms.proving.search import Search

__all__ = ["shrunk"]

_MAX_CASES, _MAX_ELEMENTS, _OPTIONS_PER_DECISION, _RESAMPLES = 200, 64, 4, 12
_ROUNDS_FOR_A_NEW_TYPE = 12


def shrunk(failure: Failure, random: Random) -> Failure:
    rule = failure.experiment.rule
    search = Search(rule, failure.experiment.case.pattern, Hints.of(rule), random)
    failure = _with_plain_values(failure)
    tried = {failure.experiment.case.identity()}
    while len(tried) < _MAX_CASES:
        smaller = _smaller_cases(failure.experiment.case, search, tried)
        if (found := next(filter(None, (_refuted(case, failure, random) for case in smaller)), None)) is None:
            break
        failure = _with_plain_values(found)
    return failure


def _size(case: Case) -> tuple[int, ...]:
    """An empty tensor is small, but not easy to read."""
    data = [leaf for leaf in case.leaves if leaf.kind is not LeafKind.INDEX]
    return (
        len(case.steps),
        sum(DTYPES.index(dtype) for dtype in case.dtypes if dtype in DTYPES),
        sum(leaf.is_constant for leaf in data),
        sum(leaf.value.size or 2 for leaf in data),
        sum(leaf.value.ndim for leaf in case.leaves),
        sum(not leaf.is_constant and leaf.stated_shape != leaf.value.shape for leaf in case.leaves),
        sum(len(step.attrs) for step in case.steps),
        sum(decision.options.index(decision.value) for decision in case.decisions.values()),
    )


def _smaller_cases(case: Case, search: Search, tried: set[Hashable]) -> Iterator[Case]:
    for key, (value, options) in case.decisions.items():
        for option in islice(dict.fromkeys(options[: options.index(value)]), _OPTIONS_PER_DECISION):
            other = search.changed(case, key, option)
            if other is not None and _size(other) < _size(case) and other.identity() not in tried:
                tried.add(other.identity())
                yield other


def _refuted(case: Case, failure: Failure, random: Random) -> Failure | None:
    old = failure.experiment
    context = next(
        (c for c in (PLAIN, *contexts_for(case)) if c.description == old.context.description), None
    )
    if context is None:
        return None
    experiment = Experiment(old.rule, case, context)
    # A few elements take many tries to meet an edge value, and those of another type are no guide.
    kinds = KINDS * (1 if case.dtypes == old.case.dtypes else _ROUNDS_FOR_A_NEW_TYPE)
    trials = chain(_resampled(experiment, failure.difference.feeds, random), experiment.trials(kinds, random))
    found = None if bool(experiment.fault) != bool(old.fault) else experiment.difference(trials)
    return found and Failure(experiment, found)


def _resampled(
    experiment: Experiment, known: Mapping[str, Array], random: Random
) -> Iterator[dict[str, Array]]:
    """Feeds of the new shapes, from elements that showed the difference. They may be the only ones that do."""
    scene = experiment.before
    names = [name for name in scene.data if name in known and known[name].size]
    # The elements that did not matter have been made zero.
    starts = sorted({0, *(int(position) for name in names for position in np.flatnonzero(known[name]))})
    for start in random.sample(starts, min(len(starts), _RESAMPLES)):
        feeds = dict(scene.feeds)
        for name in names:
            if known[name].dtype == feeds[name].dtype:
                feeds[name] = np.resize(np.roll(known[name].ravel(), -start), feeds[name].shape)
        yield feeds


def _with_plain_values(failure: Failure) -> Failure:
    """Puts 0, 1 or a round number in the place of each element that does not matter."""
    experiment, found = failure
    for name in () if experiment.fault else experiment.before.data:
        for position in range(min(found.feeds[name].size, _MAX_ELEMENTS)):
            trials = ({**found.feeds, name: x} for x in _plainer(found.feeds[name], position))
            found = experiment.difference(trials) or found
    return Failure(experiment, found)


def _plainer(values: Array, position: int) -> Iterator[Array]:
    if values.dtype.kind in "bO":
        return
    element = complex(values.flat[position]).real
    for number in (0, 1, -1, 2, float(f"{element:.1g}")):
        other = values.copy()
        with np.errstate(all="ignore"):
            other.flat[position] = np.asarray(number).astype(values.dtype)
        if other.tobytes() == values.tobytes():
            return
        yield other
