"""The commands' entry points. Loading takes most of a short run, so it is kept apart from them."""

from __future__ import annotations

import gc
import sys
from functools import partial
from importlib import import_module

__all__ = ["tfg_diff", "tfg_opt", "tfg_reduce", "tfg_run"]


def _launch(command: str) -> None:
    gc.disable()  # One module is built and the process ends, so there is nothing to collect.
    try:
        import_module(f"{__package__}.{command}").main()
    except KeyboardInterrupt:
        sys.exit(130)


tfg_opt = partial(_launch, "tfg_opt")
tfg_diff = partial(_launch, "tfg_diff")
tfg_reduce = partial(_launch, "tfg_reduce")
tfg_run = partial(_launch, "tfg_run")
