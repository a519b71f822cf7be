"""Tells the user why a pass left a node alone."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import NamedTuple

from tfg_dialect.errors import LOG
from tfg_dialect.ir.module import located
from tfg_dialect.ir.node import NodeOp

__all__ = ["Remark", "remark", "remarks_once", "without_remarks"]

_MAX_ALIKE = 3
"""More remarks than this that differ only in names and numbers become one."""
_PARTICULARS = re.compile(r"'[^']*'|\d+")


class Remark(NamedTuple):
    node_name: str
    place: str
    reason: str


_HELD: ContextVar[dict[Remark, None] | None] = ContextVar("remarks", default=None)


def remark(node: NodeOp, reason: str) -> None:
    """Tells the user the `reason` why a pass left `node` alone. A remedy comes last, as in `; see the option x`."""
    _report([Remark(node.node_name, located(node), reason)])


@contextmanager
def remarks_once(is_wanted: Callable[[Remark], bool] = lambda _: True) -> Generator[None]:
    """Drops any message that was logged already, and holds the remarks on nodes back until the end."""
    logged: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        was_logged = message in logged
        logged.add(message)
        return not was_logged

    held: dict[Remark, None] = {}
    token = _HELD.set(held)
    LOG.addFilter(is_new)
    try:
        yield
    finally:
        LOG.removeFilter(is_new)
        _HELD.reset(token)
    _report(filter(is_wanted, held))


@contextmanager
def without_remarks() -> Generator[Iterable[Remark]]:
    """For the steps of a pass: why a node was not folded is of no use to a user who did not ask for folding."""

    def is_wanted(record: logging.LogRecord) -> bool:
        return record.levelno != logging.INFO

    LOG.addFilter(is_wanted)
    token = _HELD.set(withheld := {})
    try:
        yield withheld
    finally:
        _HELD.reset(token)
        LOG.removeFilter(is_wanted)


def _report(remarks: Iterable[Remark]) -> None:
    if (held := _HELD.get()) is not None:
        held |= dict.fromkeys(remarks)
        return
    kinds: dict[str, dict[str, str]] = {}
    for _, place, reason in remarks:
        kinds.setdefault(_PARTICULARS.sub("", reason), {})[place] = reason
    for alike in kinds.values():
        is_many = len(alike) > _MAX_ALIKE
        for place, reason in islice(alike.items(), 1 if is_many else None):
            LOG.info("%s%s: %s", place, f" and {len(alike) - 1} more nodes" if is_many else "", reason)
