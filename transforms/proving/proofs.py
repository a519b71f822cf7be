"""Asks z3 whether the graphs that a rule has rewritten stayed the same for all inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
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
)
from tfg_dialect.transforms.proving.cases.case import Case, LeafKind
from tfg_dialect.transforms.proving.experiment import Experiment, Failure
from tfg_dialect.transforms.proving.selection import by_forms, by_types

__all__ = ["Proofs"]

_MAX_FAILURES = 2
"""After z3 has failed so often on some ops with floats, or with integers, it is not asked about wider ones."""


class _Outcome(NamedTuple):
    """What z3 made of one graph: a counterexample, or else what it proved and why that is not enough."""

    failure: Failure | None = None
    proved: _Statement | None = None
    doubt: str = ""


@dataclass
class Proofs:
    """What z3 has shown for a rule so far."""

    cases: list[Case] = field(default_factory=list)
    """Those that are proved for all inputs and constants."""
    for_all_sizes: int = 0
    for_some_constants: int = 0
    """Further graphs, in which the proof holds only with the constants or float attributes that were drawn."""
    ignores_zero_signs: bool = False
    doubt: str = ""
    """Why the first graph that was not proved was not."""
    _unproved: set[DType] = field(default_factory=set)

    @property
    def dtypes(self) -> set[DType]:
        """The types for which all was proved."""
        return {dtype for case in self.cases for dtype in case.data_types} - self._unproved

    def rule_out(self, dtypes: Iterable[DType], doubt: str) -> None:
        self._unproved.update(dtypes)
        self.doubt = self.doubt or doubt

    def examine(self, experiments: Sequence[Experiment]) -> Failure | None:
        """For the cases of one pattern on which the rule fired. Returns a counterexample that z3 has found."""
        by_type = by_types(experiments)
        if experiments and not by_type:
            self.rule_out(DType, "its types have no SMT meaning")
        rounded = {dtype for e in experiments if e.judge.has_rounded for dtype in e.case.data_types}
        failures = Counter[object]()
        for experiment in by_type:
            case = experiment.case
            family = case.op_types, any(dtype.is_floating for dtype in case.data_types)
            if not rounded.isdisjoint(case.data_types):
                outcome = _Outcome(doubt="its results differ by rounding, which z3 does not bound")
            else:
                outcome = (
                    _Outcome(doubt=self.doubt) if failures[family] >= _MAX_FAILURES else _prove(experiment)
                )
            if outcome.failure:
                return outcome.failure
            failures[family] += bool(outcome.doubt)
            self._note(experiment, outcome, at_stake=case.data_types)
        # Each of these stands for all types.
        hopeful = [e for e in experiments if self._unproved.isdisjoint(e.case.data_types)]
        for experiment in by_forms(hopeful, besides=[e for e in by_type if e in hopeful]):
            if (outcome := _prove(experiment)).failure:
                return outcome.failure
            self._note(experiment, outcome, at_stake=DType)
            if outcome.doubt:
                break
        return None

    def _note(self, experiment: Experiment, outcome: _Outcome, at_stake: Iterable[DType]) -> None:
        if outcome.doubt or outcome.proved is None:
            self.for_some_constants += outcome.proved is not None
            self.rule_out(at_stake, outcome.doubt)
        else:
            self.cases.append(experiment.case)
            self.for_all_sizes += outcome.proved.any_sizes
            self.ignores_zero_signs |= outcome.proved.signed_zeros != experiment.rule.claim.exact


def _prove(experiment: Experiment) -> _Outcome:
    case = experiment.case
    constants = [leaf.name for leaf in case.leaves if leaf.is_constant and leaf.kind is LeafKind.DATA]
    for statement in _statements(experiment, constants):
        result = statement.check(experiment)
        if isinstance(result, Proof):
            if {*constants} <= {*statement.free_constants} and not any(
                s.has_drawn_values for s in case.steps
            ):
                return _Outcome(proved=statement)
            doubt = "it depends on the values of constants or attributes, of which only some were tried"
            return _Outcome(proved=statement, doubt=doubt)
        if isinstance(result, Candidate) and (failure := _confirmed(experiment, result)):
            return _Outcome(failure=failure)
        if isinstance(result, Undecided) and not statement.any_sizes:
            return _Outcome(doubt=result.reason)
    return _Outcome(doubt="z3 does not know the exact results of all its ops")


def _statements(experiment: Experiment, constants: list[str]) -> Iterator[_Statement]:
    """The widest comes first."""
    case, is_exact = experiment.case, experiment.rule.claim.exact
    unread = case.pattern.names - case.pattern.constant_names
    if indices := [
        x.name for x in case.leaves if x.is_constant and x.kind is LeafKind.INDEX and x.name in unread
    ]:
        yield _Statement(any_sizes=True, free_constants=constants + indices, signed_zeros=is_exact)
    yield from (_Statement(any_sizes, constants, is_exact) for any_sizes in (True, False))
    if is_exact and any(dtype.is_floating for dtype in case.dtypes):
        # TensorFlow leaves open which of two zeros is the larger.
        yield from (_Statement(any_sizes, constants, signed_zeros=False) for any_sizes in (True, False))
    if constants:
        yield _Statement(any_sizes=False, free_constants=[], signed_zeros=is_exact)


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
    data = {leaf.name: leaf for leaf in case.leaves if leaf.kind is LeafKind.DATA}
    copy = module.clone()
    for node in graph_of(copy).nodes:
        if node.has_trait(Placeholder) and node.node_name in data:
            node.set_attr("shape", (None,) * data[node.node_name].value.ndim)
    return copy


def _confirmed(experiment: Experiment, candidate: Candidate) -> Failure | None:
    """With other sizes and constants the rule may do something else, so it is applied anew."""
    values = {**candidate.feeds, **candidate.constants}
    leaves = tuple(leaf.with_value(values.get(leaf.name, leaf.value)) for leaf in experiment.case.leaves)
    other = Experiment(experiment.rule, experiment.case._replace(leaves=leaves))
    return Failure(other, found) if (found := other.difference([other.before.feeds])) else None
