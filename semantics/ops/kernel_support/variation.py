"""For the fields of a record that ask about attributes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

__all__ = ["always"]


def always(attrs: Mapping[str, Any]) -> bool:
    """For an op that varies by runtime whatever its attributes are."""
    return True
