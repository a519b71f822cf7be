"""Runs nested calls without Python's stack, so that their depth is no limit."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, TypeAlias, TypeVar

from tfg_dialect.errors import TfgError

__all__ = ["Task", "complete"]

_T = TypeVar("_T")

Task: TypeAlias = Generator[Any, Any, _T]
"""A generator that yields another task to call it, and is sent its result or thrown its `TfgError`."""


def complete(task: Task[_T]) -> _T:
    stack: list[Task[Any]] = [task]
    result: Any = None
    failure: TfgError | None = None
    while stack:
        try:
            called = stack[-1].send(result) if failure is None else stack[-1].throw(failure)
        except StopIteration as end:
            stack.pop()
            result, failure = end.value, None
        except TfgError as error:
            stack.pop()
            failure = error.with_traceback(None)
        else:
            stack.append(called)
            result = failure = None
    if failure is not None:
        raise failure
    return result
