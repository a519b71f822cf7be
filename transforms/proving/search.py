"""Chooses the cases for one pattern: new ones at first, then more and more near those on which the rule fired."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from tfg_dialect.transforms.proving.cases.allowed import NoCase
from tfg_dialect.transforms.proving.cases.case import Case
from tfg_dialect.transforms.proving.cases.choices import Choices, Key
from tfg_dialect.transforms.proving.cases.hints import Hints
from tfg_dialect.transforms.proving.cases.maker import make_case
from tfg_dialect.transforms.proving.tracing import Instruction
from tfg_dialect.transforms.rules.patterns import Pattern
from tfg_dialect.transforms.rules.rule import Rule

__all__ = ["Search"]

# Limits, as multiples of the number of cases that are to fire.
_DRAWS_UNTIL_FIRED, _DRAWS_PER_CASE, _SWEEPS = 15, 3, 8
_FORM = "op", "type", "items", "is there"
"""How the names of the decisions end of which every option is tried."""
_STRUCTURE = "rank", " shape", " fits", " index", "op", "items"
"""How the names of the decisions end that make operands fit. The others can mostly change all at once."""


class Search:
    """Iterate over `cases`, and `note` what came of each."""

    def __init__(self, rule: Rule, pattern: Pattern, hints: Hints, random: Random) -> None:
        self._rule, self._pattern, self._hints, self._random = rule, pattern, hints, random
        self._valid: list[Case] = []
        self._promising: list[Case] = []
        """Those that got further in the rule's code than any before."""
        self._fired: list[Case] = []
        self._by_structure: dict[object, list[Case]] = {}
        self._seen: set[object] = set()
        self._swept: set[object] = set()
        self._changes: deque[tuple[Case, Key, Any]] = deque()
        self.instructions: set[Instruction] = set()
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
        for case in self._attempts(count):
            if case is not None and (identity := case.identity()) not in self._seen:
                self._seen.add(identity)
                yield case

    def _attempts(self, count: int) -> Iterator[Case | None]:
        drawn = changed = fired = 0
        limit = count * _DRAWS_UNTIL_FIRED
        while fired < count and drawn < limit:
            before = len(self._fired)
            if self._changes and changed <= min(drawn * 2, count * _SWEEPS / 2):
                changed += 1
                yield self.changed(*self._changes.popleft())
            else:
                drawn += 1
                yield self._drawn()
                fired += len(self._fired) - before
            if not self._valid and len(self.problems) == 1 and drawn > count:
                return  # No choice makes a difference to what is wrong.
            if self._fired and not before:
                limit = drawn + count * _DRAWS_PER_CASE
        while self._changes and changed < count * _SWEEPS:
            changed += 1
            yield self.changed(*self._changes.popleft())
        for case in sorted(self._fired, key=lambda case: case.richness)[-1:]:
            yield from (self.changed(*change) for change in self._neighbors(case, ""))

    def _drawn(self) -> Case | None:
        random = self._random
        if not self._valid or random.random() < 0.35:
            return self._made({})
        if self._fired and random.random() < 0.8:
            # By structure first, or the children of the first case would crowd out all others.
            rivals = map(
                random.choice, random.choices([*self._by_structure.values()], k=random.choice([1, 4]))
            )
            parent = max(rivals, key=lambda case: case.richness)
        else:
            parent = random.choice(
                self._promising[-2:] if random.random() < 0.6 and self._promising else self._valid
            )
        kept = parent.kept
        if self._fired and random.random() < 0.5:
            share = random.choice([0.3, 0.6, 1])
            dropped = [key for key in kept if not key[1].endswith(_STRUCTURE) and random.random() < share]
        else:
            dropped = random.sample([*kept], min(len(kept), random.choice([1, 2, 3, len(kept) // 3 + 1])))
        return self._made({key: kept[key] for key in kept.keys() - dropped})

    def note(self, case: Case, has_fired: bool, instructions: set[Instruction]) -> None:
        """Each op is tried with each type. A case that gets further gets each option of each decision."""
        self._valid.append(case)
        if len(self._valid) == 1:
            self._sweep(case, *_FORM)
        if not instructions <= self.instructions:
            self.instructions |= instructions
            self._promising.append(case)
            if not self._fired and not has_fired:
                self._changes = deque([*self._neighbors(case, ""), *self._changes])
            elif self._fired:
                self._sweep(case, "")
        if not has_fired:
            return
        if not self._fired:  # What was to bring the rule to fire is not needed any more.
            self._changes = deque(change for change in self._changes if change[1][1].endswith(_FORM))
        self._fired.append(case)
        structure = frozenset(item for item in case.kept.items() if item[0][1].endswith(_STRUCTURE))
        self._by_structure.setdefault(structure, []).append(case)
        if not case.is_empty and self._is_new(case.op_types, case.is_small):
            self._sweep(case, *_FORM)
        elif not case.is_empty and self._is_new(case.op_types, case.dtypes):
            self._sweep(case, " type")

    def _is_new(self, *feature: object) -> bool:
        is_new = feature not in self._swept
        self._swept.add(feature)
        return is_new

    def _sweep(self, case: Case, *endings: str) -> None:
        self._changes += self._neighbors(case, *endings)

    def _neighbors(self, case: Case, *endings: str) -> Iterator[tuple[Case, Key, Any]]:
        """For the decisions whose names end in one of these ways."""
        for key, decision in case.decisions.items():
            if key[1].endswith(endings):
                others = dict.fromkeys(option for option in decision.options if option != decision.value)
                yield from ((case, key, option) for option in others)
