"""Chooses, among the cases on which a rule fired, those that z3 is to prove."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.module import graph_of
from tfg_dialect.semantics.running.solving.equivalence import has_meaning
from tfg_dialect.transforms.proving.cases.case import Leaf, LeafKind
from tfg_dialect.transforms.proving.experiment import Experiment
from tfg_dialect.transforms.proving.tracing import Instruction

__all__ = ["by_forms", "by_types"]

_SHAPES_PER_PATTERN = 24


def by_types(experiments: Sequence[Experiment]) -> list[Experiment]:
    """One for each combination of ops and types, from narrow types to wide ones."""
    return sorted(_first_of_each(_small(_usable(experiments)), _type_feature), key=_width)


def by_forms(experiments: Sequence[Experiment], besides: Sequence[Experiment]) -> list[Experiment]:
    """Some that differ in ranks, axes and attributes, and enough to cover all that the rule has done."""
    usable = _usable(experiments)
    shapes = [e for e in _first_of_each(_by_turns(_small(usable)), _shape_feature) if e not in besides]
    chosen = shapes[:_SHAPES_PER_PATTERN]
    covered = set[Instruction]().union(*(experiment.instructions for experiment in [*besides, *chosen]))
    rewrites = {*map(_rewrite, [*besides, *chosen])}
    for experiment in usable:
        if not experiment.instructions <= covered or _rewrite(experiment) not in rewrites:
            chosen.append(experiment)
            covered |= experiment.instructions
            rewrites.add(_rewrite(experiment))
    return chosen


def _usable(experiments: Sequence[Experiment]) -> list[Experiment]:
    return sorted((e for e in experiments if all(map(has_meaning, e.case.dtypes))), key=_difficulty)


def _small(experiments: list[Experiment]) -> list[Experiment]:
    return [experiment for experiment in experiments if experiment.case.is_small] or experiments


def _difficulty(experiment: Experiment) -> tuple[int, ...]:
    """An empty result would prove little, and an input says more than a constant."""
    case = experiment.case
    return case.is_empty, not case.is_small, sum(leaf.is_constant for leaf in case.leaves), case.rank


def _width(experiment: Experiment) -> int:
    return max(dtype.numpy.itemsize for dtype in experiment.case.dtypes)


def _rewrite(experiment: Experiment) -> object:
    """The ops before and after, each with its number of inputs."""
    modules = experiment.before.module, experiment.after
    return tuple(tuple((n.op_type, len(n.inputs)) for n in graph_of(m).nodes if n.inputs) for m in modules)


def _type_feature(experiment: Experiment) -> object:
    case, after = experiment.case, graph_of(experiment.after).nodes
    return case.op_types, tuple(node.op_type for node in after if node.inputs), case.dtypes


def _shape_feature(experiment: Experiment) -> object:
    steps = [
        (step.inputs, repr([value for value in step.attrs.values() if not isinstance(value, DType)]))
        for step in experiment.case.steps
    ]
    return _rewrite(experiment), *map(_leaf_feature, experiment.case.leaves), *steps


def _leaf_feature(leaf: Leaf) -> object:
    """The elements of data are free in the proof, while those of a constant index are not."""
    if leaf.kind is not LeafKind.INDEX:
        return leaf.value.ndim
    return repr(leaf.value.tolist()) if leaf.is_constant else leaf.value.shape


def _first_of_each(
    experiments: Iterable[Experiment], feature: Callable[[Experiment], object]
) -> list[Experiment]:
    firsts: dict[object, Experiment] = {}
    for experiment in experiments:
        firsts.setdefault(feature(experiment), experiment)
    return [*firsts.values()]


def _by_turns(experiments: Sequence[Experiment]) -> Iterator[Experiment]:
    """One of each rank in turn, so that the first few cover them all."""
    ranks = [
        [e for e in experiments if e.case.rank == rank] for rank in sorted({e.case.rank for e in experiments})
    ]
    return (experiment for turn in zip_longest(*ranks) for experiment in turn if experiment)
