"""Asks z3 whether the graphs that a rule has rewritten stayed the same for all inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.model.interface import interface_of
from tfg_dialect.semantics.running.solving.equivalence import (
    Candidate,
    Proof,
    Undecided,
    check_equivalence,
    has_meaning,
)
from tfg_dialect.transforms.proving.cases.case import Case, Role
from tfg_dialect.transforms.proving.experiment import Experiment, Failure

__all__ = ["Proofs"]

_SHAPES_PER_PATTERN = 24
_MAX_FAILURES = 2
"""After z3 has failed so often on some ops with floats, or with integers, it is not asked about wider ones."""


@dataclass
class Proofs:
    """What z3 has shown for a rule so far."""

    count: int = 0
    for_all_sizes: int = 0
    for_some_constants: int = 0
    """Further graphs, in which the proof holds only with the constants or float attributes that were drawn."""
    ignores_zero_signs: bool = False
    ranks: set[int] = field(default_factory=set)
    _proved: set[DType] = field(default_factory=set)
    _unproved: set[DType] = field(default_factory=set)
    _rounded: set[DType] = field(default_factory=set)
    """The types in which the tests have shown results to differ by rounding."""
    _has_gap: bool = False
    doubt: str = ""
    """Why the first graph that was not proved was not."""

    @property
    def dtypes(self) -> set[DType]:
        """The types for which all was proved. None are if a shape or an op stood in the way."""
        return set() if self._has_gap else self._proved - self._unproved

    def examine(self, experiments: Sequence[Experiment]) -> Failure | None:
        """For the cases of one pattern on which the rule fired. Returns a counterexample that z3 has found."""
        self._rounded = {dtype for e in experiments if e.judge.has_rounded for dtype in e.case.data_types}
        usable = [experiment for experiment in experiments if all(map(has_meaning, experiment.case.dtypes))]
        usable = [experiment for experiment in usable if experiment.case.is_small] or usable
        usable.sort(key=lambda e: (e.case.is_empty, sum(x.is_constant for x in e.case.leaves), e.case.rank))
        by_type = sorted(_first_of_each(usable, _type_feature), key=_width)
        by_shape = [e for e in _first_of_each(_by_turns(usable), _shape_feature) if e not in by_type]
        failures = Counter[object]()
        for experiment in [*by_type, *by_shape[:_SHAPES_PER_PATTERN]]:
            case, is_for_shape = experiment.case, experiment not in by_type
            if is_for_shape and not self._unproved.isdisjoint(case.data_types):
                continue
            family = case.op_types, any(dtype.is_floating for dtype in case.data_types)
            doubt = self.doubt if failures[family] >= _MAX_FAILURES else self._prove(experiment)
            if isinstance(doubt, Failure):
                return doubt
            if doubt:
                failures[family] += 1
                self.doubt, self._has_gap = self.doubt or doubt, self._has_gap or is_for_shape
            (self._unproved if doubt else self._proved).update(case.data_types)
        if experiments and not usable:
            self.doubt, self._has_gap = (
                self.doubt or "its types have no SMT meaning",
                True,
            )
        return None

    def _prove(self, experiment: Experiment) -> Failure | str:
        """Tries the widest statement first. Returns why none could be proved, if so."""
        case = experiment.case
        if not self._rounded.isdisjoint(case.data_types):
            return "its results differ by rounding, which z3 does not bound"
        constants = [leaf.name for leaf in case.leaves if leaf.is_constant and leaf.role is Role.DATA]
        statements = [
            _Statement(any_sizes, constants, experiment.rule.claim.exact) for any_sizes in (True, False)
        ]
        if experiment.rule.claim.exact and any(dtype.is_floating for dtype in case.dtypes):
            statements += [statement._replace(signed_zeros=False) for statement in statements]
        if constants:
            statements.append(statements[1]._replace(free_constants=()))
        for statement in statements:
            result = statement.check(experiment)
            if isinstance(result, Proof):
                return self._note_proof(
                    statement, experiment, is_general=statement.free_constants == constants
                )
            if statement.any_sizes:
                continue  # The rule might not fire on the sizes of a counterexample.
            if isinstance(result, Undecided):
                return result.reason
            if failure := _confirmed(experiment, result):
                return failure
        return "z3 does not know the exact results of all its ops"

    def _note_proof(self, statement: _Statement, experiment: Experiment, is_general: bool) -> str:
        if not is_general or any(step.has_drawn_values for step in experiment.case.steps):
            self.for_some_constants += 1
            return "it depends on the values of constants or attributes, of which only some were tried"
        self.count, self.for_all_sizes = self.count + 1, self.for_all_sizes + statement.any_sizes
        self.ignores_zero_signs |= statement.signed_zeros != experiment.rule.claim.exact
        self.ranks.add(experiment.case.rank)
        return ""


class _Statement(NamedTuple):
    """In which sense a graph is to be the same after the rule."""

    any_sizes: bool
    free_constants: Sequence[str]
    signed_zeros: bool

    def check(self, experiment: Experiment) -> Proof | Candidate | Undecided:
        before, after = experiment.before.module, experiment.after
        if self.any_sizes:
            before, after = _without_sizes(before, experiment.case), _without_sizes(after, experiment.case)
        return check_equivalence(
            before,
            after,
            [port.tensor.with_port() for port in interface_of(before).entries[0].fetches],
            example=experiment.before.feeds,
            free_constants=self.free_constants,
            finite=experiment.rule.claim.finite,
            signed_zeros=self.signed_zeros,
        )


def _without_sizes(module: ModuleOp, case: Case) -> ModuleOp:
    """A proof for this copy holds for all sizes, whichever the rule saw."""
    data = {leaf.name: leaf for leaf in case.leaves if leaf.role is Role.DATA}
    copy = module.clone()
    for node in graph_of(copy).nodes:
        if node.has_trait(Placeholder) and node.node_name in data:
            node.set_attr("shape", (None,) * data[node.node_name].value.ndim)
    return copy


def _confirmed(experiment: Experiment, candidate: Candidate) -> Failure | None:
    """With other constants the rule may do something else, so it is applied anew."""
    values = {**candidate.feeds, **candidate.constants}
    leaves = tuple(leaf._replace(value=values.get(leaf.name, leaf.value)) for leaf in experiment.case.leaves)
    other = Experiment(experiment.rule, experiment.case._replace(leaves=leaves))
    return Failure(other, found) if (found := other.difference([other.before.feeds])) else None


def _ops_after(experiment: Experiment) -> tuple[str, ...]:
    return tuple(node.op_type for node in graph_of(experiment.after).nodes if node.inputs)


def _width(experiment: Experiment) -> int:
    return max(dtype.numpy.itemsize for dtype in experiment.case.dtypes)


def _type_feature(experiment: Experiment) -> object:
    case = experiment.case
    data = tuple(leaf.dtype for leaf in case.leaves if leaf.role is not Role.INDEX)
    results = tuple(getattr(step.outputs[0], "dtype", None) for step in case.steps)
    return case.op_types, _ops_after(experiment), data[:1], *dict.fromkeys((*data, *results))


def _shape_feature(experiment: Experiment) -> object:
    """Constants are left out but for the indices, since they are free in the proof."""
    case = experiment.case
    leaves = [
        leaf.value.ndim
        if leaf.role is not Role.INDEX
        else repr(leaf.value.tolist() if leaf.is_constant else leaf.value.shape)
        for leaf in case.leaves
    ]
    steps = [
        (step.inputs, repr([value for value in step.attrs.values() if not isinstance(value, DType)]))
        for step in case.steps
    ]
    return case.op_types, _ops_after(experiment), *leaves, *steps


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
