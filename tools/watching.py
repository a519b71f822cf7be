"""The flags that show what a pipeline does. All of it goes to standard error."""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TRACE
from tfg_dialect.ir.snapshot import snapshot
from tfg_dialect.transforms.infrastructure.rewrite_log import RewriteLog, logging_rewrites

__all__ = ["Watcher", "add_watching_arguments", "watching"]

_report = partial(print, file=sys.stderr)


def add_watching_arguments(group: Any) -> None:
    for flag, text in [
        ("--print-after-all", "print the IR after each pass"),
        ("--print-after-change", "print the IR after each pass that changed it"),
        ("--count-rewrites", "print how often each rewrite pattern was applied in each pass"),
        ("--trace-rules", "print each node that a rule was tried on, and why the rule did not apply"),
    ]:
        group.add_argument(flag, action="store_true", help=text)


class Watcher:
    def __init__(
        self, args: argparse.Namespace, module: ModuleOp, text_of: Callable[[ModuleOp], str], log: RewriteLog
    ) -> None:
        self._args, self._module, self._text_of, self._log = args, module, text_of, log
        self._before = snapshot(module) if args.print_after_change else None
        self._traced: set[str] = set()

    def after(self, pass_name: str) -> None:
        args, has_changed = self._args, False
        if args.print_after_change:
            before, self._before = self._before, snapshot(self._module)
            has_changed = before != self._before
        if args.print_after_all or has_changed:
            _report(f"// IR after {pass_name}\n{self._text_of(self._module)}", end="")
        if self._log.counts:
            _report(f"Rewrites in {pass_name}")
            for pattern, count in self._log.counts.most_common():
                _report(f"{count:>7} {pattern}")
        self._log.clear()
        self._traced.clear()

    def is_new(self, record: logging.LogRecord) -> bool:
        """The driver comes back to a node until nothing changes; once is enough to hear of it."""
        was_traced = (message := record.getMessage()) in self._traced
        self._traced.add(message)
        return not was_traced


@contextmanager
def watching(
    args: argparse.Namespace, module: ModuleOp, text_of: Callable[[ModuleOp], str]
) -> Generator[Watcher]:
    with logging_rewrites() if args.count_rewrites else nullcontext(RewriteLog()) as log:
        watcher, level = Watcher(args, module, text_of, log), TRACE.level
        TRACE.setLevel(logging.DEBUG if args.trace_rules else level)
        TRACE.addFilter(watcher.is_new)
        try:
            yield watcher
        finally:
            TRACE.removeFilter(watcher.is_new)
            TRACE.setLevel(level)
