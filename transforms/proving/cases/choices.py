"""The decisions that make up a case. Keeping most of them gives a similar case."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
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

    def pick(self, place: Place, what: str, options: Sequence[_T], likely: Sequence[_T] = ()) -> _T:
        """A new decision is drawn among the `likely` options, if there are any. A kept one may be any option."""
        made, kept = self._made.setdefault(place, {}), self._kept.get((place, what), self)
        if kept not in options:
            kept = self._kept[place, what] = self._random.choice(likely or options)
        made[what] = Decision(kept, options)
        return kept

    def prefer_first(self, options: Sequence[_T], chance: float) -> Sequence[_T]:
        """As `likely` options: the first alone with this chance, and otherwise none."""
        return options[:1] if chance and self._random.random() < chance else ()

    def retry(self, place: Place, share: float, subjects: Collection[str] = ()) -> None:
        """Gives up about this share of one node's decisions, or of those on some operands or attributes."""
        for what in self._made.pop(place, ()):
            is_meant = not subjects or what.partition(" ")[0] in subjects
            if is_meant and (place, what) != self._pinned and self._random.random() < share:
                del self._kept[place, what]

    def decisions(self) -> Iterator[tuple[Key, Decision]]:
        for place, made in self._made.items():
            for what, decision in made.items():
                yield (place, what), decision
