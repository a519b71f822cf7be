"""Shows a person at a terminal that a pipeline is at work, and what it achieved."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfg_dialect.exporters.summary import size_line

__all__ = ["Progress"]

_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """Does nothing unless standard error is a terminal. A run of under a second shows only the result."""

    def __init__(self, module: ModuleOp, passes: Sequence[ModulePass]) -> None:
        self._module, self._count = module, len(passes)
        self._is_shown = bool(passes) and sys.stderr.isatty()
        self._number, self._name = 0, ""
        self._finished = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        if self._is_shown:
            self._before, self._start = size_line(self._module), time.perf_counter()
            self._ticker.start()
        return self

    def step(self, following: ModulePass | None) -> None:
        if following is not None:
            self._number, self._name = self._number + 1, following.name

    def _tick(self) -> None:
        while not self._finished.wait(1):
            seconds = time.perf_counter() - self._start
            # The cursor goes back to the start, so that a remark overwrites this line.
            sys.stderr.write(f"{_CLEAR_LINE}{self._name} ({self._number}/{self._count}), {seconds:.0f} s\r")
            sys.stderr.flush()

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._is_shown:
            self._finished.set()
            self._ticker.join()
            seconds = time.perf_counter() - self._start
            result = "" if error_type else f"{self._before} -> {size_line(self._module)} in {seconds:.1f} s\n"
            sys.stderr.write(_CLEAR_LINE + result)
