"""The libraries of the extras, which load when they are first needed."""

from __future__ import annotations

import importlib
from typing import Any

from tfg_dialect.semantics.errors import Unsupported

__all__ = ["library"]


def library(module: str, extra: str = "ops") -> Any:
    """Call it inside the kernel, so that the other ops of its family run without the extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Unsupported(f"it needs {module}; install it with: pip install 'tfg-opt[{extra}]'") from None
