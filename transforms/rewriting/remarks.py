"""Tells the user why a pass left a node alone."""

from __future__ import annotations

import logging
from collections.abc import Generator
from contextlib import contextmanager

from tfg_dialect.errors import LOG
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp

__all__ = ["located", "remark", "remarks_once"]


def located(node: NodeOp) -> str:
    """How messages refer to a node, with its function if it is in one."""
    body = body_of(node)
    return f"{body.describe()}: {node.describe()}" if isinstance(body, FuncOp) else node.describe()


def remark(node: NodeOp, reason: str) -> None:
    """Tells the user why a pass left `node` alone."""
    LOG.info("%s: %s", located(node), reason)


@contextmanager
def remarks_once() -> Generator[None]:
    """For passes that are repeated to a fixed point: a remark that was made already is dropped."""
    made: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        was_made = message in made
        made.add(message)
        return not was_made

    LOG.addFilter(is_new)
    try:
        yield
    finally:
        LOG.removeFilter(is_new)
