"""Tests of a node's attributes, for the fields `cpu_refuses` and `varies_by_runtime` of a record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

__all__ = ["always"]


def always(attrs: Mapping[str, Any]) -> bool:
    return True
