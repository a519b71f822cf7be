"""Guesses an op's attributes from what the pattern of its steps has matched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.ops.core.faults import declared_dtypes
from tfg_dialect.transforms.rules.fusing.templates import Hole, Template, key_of
from tfg_dialect.transforms.rules.fusing.traces import Tracer, as_stored
from tfg_dialect.transforms.rules.match import Match

__all__ = ["Guesser"]

_MAX_POSITION = 8
_ITEM_TYPES: Mapping[str, Any] = {"int": int, "float": float, "shape": int, "string": lambda text: text}


class _Source(NamedTuple):
    """Where the steps hold an attribute: in all of a hole, or in the element at `position`."""

    hole: Hole
    position: int | None

    def read(self, held: Any, kind: str) -> Any:
        """Raises an error if `held` cannot be an attribute of this kind."""
        convert = _ITEM_TYPES.get(kind.removeprefix("list(").removesuffix(")"))
        if convert is None or (self.position is None and not isinstance(held, np.ndarray)):
            return as_stored(held, kind)
        items = np.real(held if isinstance(held, np.ndarray) else np.array(held, object)).flat
        with np.errstate(over="ignore"):
            value = [*map(convert, items)] if self.position is None else convert(items[self.position])
            return as_stored(value, kind)


_UNREADABLE = ValueError, TypeError, IndexError, OverflowError, TfgError


class Guesser:
    """Learns from a template's traces where its steps hold each attribute. Guesses still have to be checked."""

    def __init__(self, tracer: Tracer, template: Template) -> None:
        self._signature, self._template = tracer.signature, template
        self._sources: dict[str, _Source] = {}
        for name in tracer.probes:
            if (source := self._find_source(name)) is not None:
                self._sources[name] = source
            elif self._changes_a_hole(name):
                raise TfgError(
                    f"its decomposition depends on attribute '{name}' but does not contain its value; "
                    "list the values to try in `attrs`"
                )
        rests = (
            ({name: v for name, v in trace.attrs.items() if name not in self._sources}, trace.is_nested)
            for trace in template.traces
        )
        self._rests = [*{repr(rest): rest for rest in rests}.values()]
        """The values that the other attributes have in the traces, with the defaults first."""

    def guesses(self, match: Match) -> Iterator[tuple[dict[str, Any], bool]]:
        """All of the op's attributes, and whether its steps are decomposed in turn."""
        try:
            found = {
                name: source.read(match.bound[source.hole.variable.name], self._signature.attrs[name].kind)
                for name, source in self._sources.items()
            }
        except _UNREADABLE:
            return
        dtypes = [*map(dtype_of, self._template.inputs_in(match))]
        for rest, is_nested in self._rests:
            if declared_dtypes(self._signature.inputs, rest) == dtypes:
                yield {**rest, **found}, is_nested

    def _find_source(self, name: str) -> _Source | None:
        """It need not be right for every value, since a decomposition may clip an attribute."""
        kind, wanted = self._signature.attrs[name].kind, [t.attrs[name] for t in self._template.traces]
        positions = range(_MAX_POSITION) if kind in ("int", "float", "string") else [None]
        distinct = {*map(key_of, wanted)}

        def score(source: _Source) -> int:
            pairs = zip(source.hole.values, wanted, strict=True)
            return len({key_of(value) for held, value in pairs if _holds(source, held, value, kind)})

        sources = [_Source(*pair) for pair in product(self._template.holes.values(), positions)]
        best = max(sources, key=score, default=None)
        return best if best is not None and score(best) > max(len(distinct) / 2, 1) else None

    def _changes_a_hole(self, name: str) -> bool:
        seen: dict[str, Sequence[Any]] = {}
        for index, trace in enumerate(self._template.traces):
            held = [key_of(hole.values[index]) for hole in self._template.holes.values()]
            if seen.setdefault(repr({**trace.attrs, name: None}), held) != held:
                return True
        return False


def _holds(source: _Source, held: Any, value: Any, kind: str) -> bool:
    try:
        return key_of(source.read(held, kind)) == key_of(value)
    except _UNREADABLE:
        return False
