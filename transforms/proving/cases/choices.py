"""The decisions that make up a case. Keeping most of them gives a similar case."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, TypeVar

__all__ = ["Choices", "Decision", "Key", "Place"]

_T = TypeVar("_T")

Place = tuple[Any, ...]
"""Where a node is in a pattern. The empty place stands for the whole case."""
Key = tuple[Place, str]


class Decision(NamedTuple):
    value: Any
    options: Sequence[Any]
    """The simplest come first."""


class Choices:
    """Decides as `kept` says where that is an option, and otherwise at random. `pinned` is kept even in a retry."""

    def __init__(self, random: Random, kept: Mapping[Key, Any] = {}, pinned: Key | None = None) -> None:
        self._random, self._kept, self._pinned = random, dict(kept), pinned
        self._made: dict[Place, dict[str, Decision]] = {}

    def pick(self, place: Place, what: str, options: Sequence[_T], first: float = 0.0) -> _T:
        """`first` is the chance of taking the first option without drawing among all."""
        made, kept = self._made.setdefault(place, {}), self._kept.get((place, what), self)
        if kept not in options:
            kept = options[0] if self._random.random() < first else self._random.choice(options)
            self._kept[place, what] = kept
        made[what] = Decision(kept, options)
        return kept

    def retry(self, place: Place, share: float) -> None:
        """Gives up about this share of the decisions for one node, which did not give a valid one."""
        for what in self._made.pop(place, ()):
            if (place, what) != self._pinned and self._random.random() < share:
                del self._kept[place, what]

    def decisions(self) -> Iterator[tuple[Key, Decision]]:
        for place, made in self._made.items():
            for what, decision in made.items():
                yield (place, what), decision
