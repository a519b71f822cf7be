"""Makes a command's dataclasses quicker to define. A short run defines hundreds, and most are xDSL's."""

from __future__ import annotations

import dataclasses
from functools import cache
from types import CodeType
from typing import Any

__all__ = ["share_dataclass_code"]


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<string>", "exec", dont_inherit=True)


def _execute(source: str | CodeType, *namespaces: Any, **options: Any) -> None:
    exec(_compiled(source) if isinstance(source, str) else source, *namespaces, **options)


def share_dataclass_code() -> None:
    """`dataclasses` compiles the text of each method anew, though nearly half of those texts repeat.

    The classes come out the same. Only the commands call this, since the process is their own.
    """
    dataclasses.exec = _execute  # pyright: ignore[reportAttributeAccessIssue]
