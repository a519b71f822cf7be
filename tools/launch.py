"""The commands' entry points. Loading takes most of a short run, so it is kept apart from them."""

from __future__ import annotations

import gc
import signal
import sys
from functools import partial
from importlib import import_module

from tfg_dialect.tools.shared_dataclass_code import share_dataclass_code

__all__ = ["tfg_diff", "tfg_opt", "tfg_prove", "tfg_reduce", "tfg_run"]

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _launch(command: str) -> None:
    def stop(number: int, _: object) -> None:
        """Unwinds as Ctrl-C does, so that temporary files go. A second signal must not interrupt that."""
        if not received:
            received.append(number)
            raise KeyboardInterrupt

    received: list[int] = []
    gc.disable()  # One module is built and the process ends, so there is nothing to collect.
    share_dataclass_code()
    try:
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, stop)
        import_module(f"{__package__}.{command}").main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        if received:  # tfg-reduce catches the interrupt, to write what it has.
            sys.exit(128 + received[0])


tfg_opt = partial(_launch, "tfg_opt")
tfg_diff = partial(_launch, "tfg_diff")
tfg_reduce = partial(_launch, "tfg_reduce")
tfg_run = partial(_launch, "tfg_run")
tfg_prove = partial(_launch, "tfg_prove")
