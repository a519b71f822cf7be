"""The exceptions that stand for a fault in the user's input."""

from __future__ import annotations

import difflib
import logging
import re
import traceback
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from xdsl.utils.exceptions import DiagnosticException

__all__ = [
    "LOG",
    "TRACE",
    "OpBug",
    "ResultChanged",
    "TfgError",
    "TfgSyntaxError",
    "counted",
    "describe_exception",
    "describe_failure",
    "did_you_mean",
    "natural_order",
    "some_of",
    "within",
]

_LIBRARIES = frozenset({"tfg_dialect", "xdsl", "numpy", "importlib", "contextlib", "dataclasses"})

LOG = logging.getLogger("tfg_dialect")
"""Warnings about the input, and at level INFO the remarks of passes on what they left alone."""
TRACE = logging.getLogger("tfg_dialect.rules")
"""At level DEBUG, says for each node of a rule's root op whether the rule fired, or why not."""


class TfgError(DiagnosticException):
    """A graph, file or name that cannot be used. The message reads `file: function: node: cause`."""


class TfgSyntaxError(TfgError):
    """TFG text that cannot be parsed."""


class ResultChanged(TfgError):
    """A graph computes something else after a pass."""

    first_node: str | None = None
    """The name of the graph's first node to give another value, if that is known."""
    inputs: Mapping[str, Any] | None = None
    """The feeds that show the difference."""


class OpBug(Exception):
    """A mistake in the code of an op: in its kernel, shape rule, gradient rule or decomposition.

    It is not a `TfgError`, so that nothing that copes with bad input hides it.
    """


def describe_exception(error: Exception) -> str:
    """One line for a fault in a user's code, with the innermost place that is not in a library."""
    frames = [
        frame
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    ]
    lines = dict(traceback.walk_tb(error.__traceback__))
    place = f"{frames[-1].f_code.co_filename}:{lines[frames[-1]]}: " if frames else ""
    return f"{place}{type(error).__name__}: {error}"


def describe_failure(error: Exception) -> str:
    """The message of one of tfg-opt's own errors. Any other exception also gets its type and its place."""
    return str(error) if isinstance(error, TfgError | OpBug) else describe_exception(error)


class within:
    """A context that puts `place` in front of the message of a `TfgError` or an `OpBug` raised inside."""

    def __init__(self, place: object) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None and isinstance(error, TfgError | OpBug):
            error.args = (f"{self._place}: {error}",)


def natural_order(name: object) -> list[tuple[int, str]]:
    """A key for sorting by which `model-10` comes after `model-9`."""
    parts = re.split(r"([0-9]+)", str(name))
    return [(len(digits := p.lstrip("0")), digits) if n % 2 else (0, p) for n, p in enumerate(parts)]


def counted(number: int, noun: str) -> str:
    """Such as "1 node" or "1,200 nodes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 8) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name: up to three close names, or nothing."""
    letters = set(name)
    # difflib is slow on a large graph, so it sees only the names that are closest by a cheap measure.
    likely = sorted(known, key=lambda other: abs(len(other) - len(name)) + len(letters ^ set(other)))
    matches = difflib.get_close_matches(name, likely[:5000])
    matches = matches or [other for other in likely if other.lower().endswith("/" + name.lower())][:3]
    return f"; did you mean {' or '.join(map(repr, matches))}?" if matches else ""
