"""Tests a rule on the cases of all its patterns, and then in contexts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.running.checking.input_kinds import InputKind
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.contexts import contexts_for
from tfg_dialect.transforms.proving.experiment import KINDS, Experiment, Failure
from tfg_dialect.transforms.proving.search import Search
from tfg_dialect.transforms.proving.tracing import Instruction
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["Campaign"]

_CASES_IN_CONTEXTS = 3
_KINDS_PER_CASE = 4
"""The first case of each combination of ops and types gets all kinds of inputs."""


class Campaign:
    """Call `failure` once. The attributes then say what was done."""

    def __init__(self, rule: Rule, cases: int, random: Random) -> None:
        self._rule, self._hints, self._random = rule, Hints.of(rule), random
        self._cases_per_pattern = max(cases // len(rule.patterns), cases // 4, 1)
        self.compared: dict[Pattern, list[Experiment]] = {pattern: [] for pattern in rule.patterns}
        self.obstacles: dict[Pattern, str] = {}
        """For each pattern of which nothing was compared, why."""
        self.unrunnable: dict[str, set[DType]] = {}
        """The types of the graphs on which the rule fired and the interpreter has no answer, by its reason."""
        self.inexact_ops: set[str] = set()
        self.instructions: set[Instruction] = set()
        """Those of the rule's code that have run."""
        self.count = 0
        """The graphs on which the rule fired and was compared, with those in contexts."""

    def failure(self) -> Failure | None:
        """A wrong result says more than an error of the rule's code, so the search goes on after one of those."""
        fault = None
        for test in self._on_cases, self._in_contexts:
            for failure in (failure for pattern in self._rule.patterns for failure in test(pattern)):
                if not failure.experiment.fault:
                    return failure
                fault = fault or failure
        return fault

    def _on_cases(self, pattern: Pattern) -> Iterator[Failure]:
        search = Search(self._rule, pattern, self._hints, self._random)
        refusals, obstacle, features = Counter[str](), "", set[object]()
        for case in search.cases(self._cases_per_pattern):
            experiment = Experiment(self._rule, case)
            self.instructions |= experiment.instructions
            if experiment.refusal:
                search.note(case, False, experiment.instructions)
                refusals[experiment.refusal] += 1
                continue
            feature = case.op_types, case.dtypes, case.is_telling
            kinds = self._random.sample(KINDS, _KINDS_PER_CASE) if feature in features else KINDS
            features.add(feature)
            yield from self._run(experiment, kinds)
            if experiment.fault:
                search.note(case, True, experiment.instructions)
                continue
            judge = experiment.judge
            if judge.has_compared:
                self.compared[pattern].append(experiment)
            if judge.obstacle and not judge.has_compared:
                # The search learns nothing from a graph that the interpreter cannot run.
                self.unrunnable.setdefault(judge.obstacle, set()).update(case.data_types)
            else:
                search.note(case, True, experiment.instructions)
            obstacle = (
                judge.obstacle
                or obstacle
                or ("every run had a NaN or an infinity" if judge.is_outside_claim else "")
            )
        if self.compared[pattern]:
            return
        if obstacle:
            self.obstacles[pattern] = f"it fired, but no result could be compared: {obstacle}"
        elif refusals:
            self.obstacles[pattern] = f"on {refusals.total()} graphs, mostly because {_commonest(refusals)}"
        else:
            self.obstacles[pattern] = f"no graph could be built and run: {_commonest(search.problems)}"

    def _in_contexts(self, pattern: Pattern) -> Iterator[Failure]:
        """One of the cases is that with the most constants, since a rule may look for them by itself."""
        cases = [experiment.case for experiment in self.compared[pattern]]
        cases = [case for case in cases if case.is_telling] or cases
        chosen = self._random.sample(cases, min(len(cases), _CASES_IN_CONTEXTS - 1))
        chosen += sorted(cases, key=lambda case: sum(leaf.is_constant for leaf in case.leaves))[-1:]
        for case in chosen:
            for context in contexts_for(case):
                if not (experiment := Experiment(self._rule, case, context)).refusal:
                    yield from self._run(experiment, self._random.sample(KINDS, _KINDS_PER_CASE))

    def _run(self, experiment: Experiment, kinds: Sequence[InputKind]) -> Iterator[Failure]:
        if found := experiment.difference(experiment.trials(kinds, self._random)):
            yield Failure(experiment, found)
        else:
            self.count += experiment.judge.has_compared
            self.inexact_ops |= experiment.judge.inexact_ops


def _commonest(reasons: Counter[str]) -> str:
    return reasons.most_common(1)[0][0] if reasons else "every candidate fails in the interpreter"
