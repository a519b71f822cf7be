"""The numbers and strings in a rule's code, which are likely to be the boundary values of its conditions."""

from __future__ import annotations

import ast
import inspect
import math
import textwrap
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
    lists: tuple[tuple[Any, ...], ...] = ()
    """Of integers, or of pairs of them."""

    @classmethod
    def of(cls, rule: Rule) -> Hints:
        found = [*_literals([rule.function, rule.where]), *leaves_of([p.roots for p in rule.patterns])]

        def distinct(values: Iterator[Any]) -> tuple[Any, ...]:
            return tuple(dict.fromkeys(values))[:_MAX_OF_A_KIND]

        return cls(
            distinct(value for value in found if type(value) is int),
            distinct(value for value in found if isinstance(value, float) and math.isfinite(value)),
            distinct(value for value in found if type(value) is str and len(value) <= _MAX_TEXT),
            distinct(filter(None, map(_as_indices, found))),
        )


def _as_indices(value: Any) -> tuple[Any, ...]:
    items = value if type(value) in (tuple, list) else ()
    if all(type(item) is int for item in items):
        return tuple(items)
    rows = [_as_indices(item) if type(item) in (tuple, list) else () for item in items]
    return tuple(rows) if all(len(row) == 2 and type(row[0]) is int for row in rows) else ()


def _lists_in(function: FunctionType) -> Iterator[Any]:
    """The compiler takes a list apart, so only the source shows it whole."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):  # There is no file, or it is a lambda in the middle of a statement.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.List):
            with suppress(ValueError):
                yield ast.literal_eval(node)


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
            yield value
        elif is_dataclass(value) and type(value).__module__ in modules:  # A pass with its options.
            pending += (getattr(value, field.name) for field in fields(value))
        else:
            yield value


def _named_by(function: FunctionType) -> Iterator[Any]:
    yield from (function.__code__, *(function.__defaults__ or ()), *_lists_in(function))
    codes = [function.__code__]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
        yield from (function.__globals__.get(name) for name in code.co_names)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            yield cell.cell_contents
