"""The numbers and strings in a rule's code. Its conditions are likely to tip at them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from tfg_dialect.transforms.rules.rule import Rule
from tfg_dialect.transforms.rules.terms import leaves_of

__all__ = ["Hints"]

_MAX_OF_A_KIND, _MAX_ITEMS, _MAX_TEXT = 16, 8, 24


class Hints(NamedTuple):
    integers: tuple[int, ...] = ()
    floats: tuple[float, ...] = ()
    strings: tuple[str, ...] = ()
    lists: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def of(cls, rule: Rule) -> Hints:
        found = [*_literals([rule.function, rule.where]), *leaves_of([p.roots for p in rule.patterns])]

        def distinct(values: Iterator[Any]) -> tuple[Any, ...]:
            return tuple(dict.fromkeys(values))[:_MAX_OF_A_KIND]

        return cls(
            distinct(value for value in found if type(value) is int),
            distinct(value for value in found if isinstance(value, float) and math.isfinite(value)),
            distinct(value for value in found if type(value) is str and len(value) <= _MAX_TEXT),
            distinct(v for v in found if type(v) is tuple and v and all(type(item) is int for item in v)),
        )


def _literals(pending: list[Any]) -> Iterator[Any]:
    """Also those that the code reaches by name, and those of the helpers in its own file."""
    modules, seen = {getattr(function, "__module__", "") for function in pending}, set[int]()
    for value in pending:
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, FunctionType):
            pending += _named_by(value) if value.__module__ in modules else ()
        elif isinstance(value, CodeType):
            pending += value.co_consts
        elif isinstance(value, tuple | list | set | frozenset) and len(value) <= _MAX_ITEMS:
            pending += value if isinstance(value, tuple | list) else sorted(value, key=repr)
            yield tuple(value) if isinstance(value, list) else value
        elif is_dataclass(value) and type(value).__module__ in modules:  # A pass with its options.
            pending += (getattr(value, field.name) for field in fields(value))
        else:
            yield value


def _named_by(function: FunctionType) -> Iterator[Any]:
    yield from (function.__code__, *(function.__defaults__ or ()))
    codes = [function.__code__]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
        yield from (function.__globals__.get(name) for name in code.co_names)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            yield cell.cell_contents
