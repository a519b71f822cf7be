"""Chooses the cases for one pattern: new ones at first, then more and more near those on which the rule fired."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from tfg_dialect.transforms.proving.cases.case import PROVED_RANK, Case
from tfg_dialect.transforms.proving.cases.choices import Choices, Key
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.cases.maker import make_case
from tfg_dialect.transforms.proving.cases.nodes import NoCase
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["Search"]

_PATIENCE = 12
"""While the rule has hardly fired, the search draws so many times the cases that it was asked for."""
_SWEEPS = 6
"""Besides the drawn cases, there may be so many times as many that change one decision of another."""
_FEW = 12


class Search:
    """Iterate over it, and call `note_fired` for each case on which the rule fired."""

    def __init__(self, rule: Rule, pattern: Pattern, random: Random) -> None:
        self._rule, self._pattern, self._random, self._hints = rule, pattern, random, Hints.of(rule)
        self._valid: list[Case] = []
        self._fired: list[Case] = []
        self._seen: set[object] = set()
        self._swept: set[object] = set()
        self._changes: deque[tuple[Case, Key, Any]] = deque()
        self.problems = Counter[str]()
        """Why choices led to no case."""

    def changed(self, case: Case, key: Key, value: Any) -> Case | None:
        """The case with one decision made otherwise, and what follows from that."""
        return self._made({**case.kept, key: value}, key)

    def _made(self, kept: Mapping[Key, Any], pinned: Key | None = None) -> Case | None:
        try:
            return make_case(self._rule, self._pattern, self._hints, Choices(self._random, kept, pinned))
        except NoCase as problem:
            self.problems[str(problem)] += 1
            return None

    def cases(self, count: int) -> Iterator[Case]:
        drawn = changed = 0
        while True:
            wants_more = drawn < count * (_PATIENCE if len(self._fired) < _FEW else 1)
            if self._changes and changed < count * _SWEEPS and (changed <= drawn * 2 or not wants_more):
                case, changed = self.changed(*self._changes.popleft()), changed + 1
            elif wants_more:
                case, drawn = self._drawn(), drawn + 1
            else:
                return
            if case is not None and (identity := case.identity()) not in self._seen:
                self._seen.add(identity)
                self._valid.append(case)
                if len(self._valid) == 1:
                    self._sweep(case, "op", "type")
                yield case

    def _drawn(self) -> Case | None:
        random = self._random
        pool = self._fired if self._fired and random.random() < 0.8 else self._valid
        if not pool or random.random() < 0.35:
            return self._made({})
        kept = random.choice(pool).kept
        for key in random.sample([*kept], min(len(kept), random.choice([1, 2, 3, len(kept) // 3 + 1]))):
            del kept[key]
        return self._made(kept)

    def note_fired(self, case: Case) -> None:
        """Each op is tried with each type, and around one case of some size, each decision with each option."""
        self._fired.append(case)
        if case.is_telling and self._is_new("all"):
            self._sweep(case, "")
        if not case.is_empty and self._is_new(case.op_types, case.rank <= PROVED_RANK):
            self._sweep(case, "op", "type")
        elif not case.is_empty and self._is_new(case.op_types, case.dtypes):
            self._sweep(case, " type")

    def _is_new(self, *feature: object) -> bool:
        is_new = feature not in self._swept
        self._swept.add(feature)
        return is_new

    def _sweep(self, case: Case, *endings: str) -> None:
        for key, decision in case.decisions.items():
            if key[1].endswith(endings):
                options = dict.fromkeys(option for option in decision.options if option != decision.value)
                self._changes += ((case, key, option) for option in options)
