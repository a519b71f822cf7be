"""The libraries of the extra `ops`, which load when a kernel first needs them."""

from __future__ import annotations

import importlib
from typing import Any

from tfg_dialect.semantics.errors import Unsupported

__all__ = ["library"]


def library(module: str) -> Any:
    """Call it inside the kernel, so that the other ops of its family run without the extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Unsupported(f"it needs {module}; install it with: pip install 'tfg-opt[ops]'") from None
