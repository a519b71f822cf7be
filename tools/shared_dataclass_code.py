"""Makes a command's dataclasses quicker to define. A short run defines hundreds, and most are xDSL's."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from types import CodeType
from typing import Any

__all__ = ["share_dataclass_code"]

_FACTORY = "__create_fn__"
_RARELY_CALLED = "__repr__", "__setattr__", "__delattr__"


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<string>", "exec", dont_inherit=True)


def _deferred(name: str, source: str, scope: dict[str, Any], /, **values: Any) -> Callable[..., Any]:
    @cache
    def defined() -> Callable[..., Any]:
        exec(_compiled(source), scope, made := dict[str, Any]())
        return made[_FACTORY](**values)

    def method(*arguments: Any) -> Any:
        return defined()(*arguments)

    method.__name__ = name
    return method


def _execute(source: str | CodeType, *namespaces: Any, **options: Any) -> None:
    if not isinstance(source, str):
        exec(source, *namespaces, **options)
    elif (name := source.rpartition("\n return ")[2]) in _RARELY_CALLED and _FACTORY in source:
        namespaces[1][_FACTORY] = partial(_deferred, name, source, namespaces[0])
    else:
        exec(_compiled(source), *namespaces, **options)


def share_dataclass_code() -> None:
    """`dataclasses` compiles the text of each method anew, though many repeat and half are never called.

    The classes behave the same. Only the commands call this, since the process is their own.
    """
    dataclasses.exec = _execute  # pyright: ignore[reportAttributeAccessIssue]
