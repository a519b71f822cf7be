"""Fresh names."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable

__all__ = ["NameScope", "valid_node_name"]


class NameScope:
    """Hands out names that it has not seen. A name stays taken after its owner is gone."""

    def __init__(self, taken: Iterable[str] = (), in_use: Container[str] = ()) -> None:
        """`in_use` is asked each time, so it may change."""
        self._taken, self._in_use = set(taken), in_use
        self._last_suffix: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._taken or name in self._in_use

    def reserve(self, name: str) -> None:
        self._taken.add(name)

    def fresh(self, hint: str) -> str:
        """`hint` if it is free, else `hint_1`, `hint_2` and so on."""
        name = hint
        while name in self._taken or name in self._in_use:
            suffix = self._last_suffix[hint] = self._last_suffix.get(hint, 0) + 1
            name = f"{hint}_{suffix}"
        self._taken.add(name)
        return name


def valid_node_name(text: str) -> str:
    """A name like `text` that TensorFlow accepts for a node."""
    return re.sub(r"[^A-Za-z0-9_./>-]", "_", text).lstrip("_/>-") or "tensor"
