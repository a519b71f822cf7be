"""How large a value may be. Sizes are checked first, since the system may grant memory that it does not have."""

from __future__ import annotations

import math
from collections.abc import Iterable

from tfg_dialect.semantics.errors import LimitExceeded

__all__ = ["MAX_ELEMENTS", "limit_elements", "limit_items"]

MAX_ELEMENTS = 2**30
_MAX_ITEMS = 2**22
"""Lower than for elements, because each item is a Python object."""


def limit_elements(shape: Iterable[int]) -> None:
    if (count := math.prod(shape)) > MAX_ELEMENTS:
        raise LimitExceeded(f"a tensor would have {count} elements, over the limit of {MAX_ELEMENTS}")


def limit_items(count: int) -> None:
    if count > _MAX_ITEMS:
        raise LimitExceeded(f"a list would have {count} items, over the limit of {_MAX_ITEMS}")
