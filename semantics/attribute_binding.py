"""Hands a node's attributes to the keyword-only parameters of a kernel or a shape rule."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

__all__ = ["AttributeBinding"]


class AttributeBinding:
    """The keyword-only parameters of a function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        keywords = [p for p in inspect.signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
        self.names = frozenset(p.name for p in keywords)
        self._required = frozenset(p.name for p in keywords if p.default is p.empty)

    def pick(self, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """Reads only the attributes that are asked for: others may be costly to decode."""
        picked = {name: attrs[name] for name in self.names if name in attrs}
        if missing := self._required - picked.keys():
            raise ValueError(f"attribute {min(missing)!r} is missing")
        return picked
