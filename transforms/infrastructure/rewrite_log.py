"""Which pattern rewrote what, for those who watch a pipeline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from xdsl.ir import Operation

from tfg_dialect.ir.node import NodeOp

__all__ = ["RewriteLog", "logging_rewrites", "note_rewrite"]


class RewriteLog:
    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._roots: dict[str, dict[str, None]] = {}
        self._touched: dict[str, dict[str, None]] = {}
        self._by_op: dict[Operation, dict[str, None]] = {}

    def clear(self) -> None:
        for record in (self.counts, self._roots, self._touched, self._by_op):
            record.clear()

    def patterns_at(self, node_name: str) -> list[str]:
        """Those that rewrote this node of the graph, or else those that changed its inputs."""
        return list(self._roots.get(node_name) or self._touched.get(node_name, ()))

    def patterns_on(self, op: Operation) -> list[str]:
        """Those that made or changed this very op, in order."""
        return list(self._by_op.get(op, ()))

    def add(self, pattern: str, in_graph: bool, root_name: str, touched: Sequence[Operation]) -> None:
        self.counts[pattern] += 1
        for op in touched:
            self._by_op.setdefault(op, {})[pattern] = None
        if in_graph:
            self._roots.setdefault(root_name, {})[pattern] = None
            for op in touched:
                if isinstance(op, NodeOp):
                    self._touched.setdefault(op.node_name, {})[pattern] = None


_logs: ContextVar[tuple[RewriteLog, ...]] = ContextVar("rewrite_logs", default=())


@contextmanager
def logging_rewrites() -> Generator[RewriteLog]:
    token = _logs.set((*_logs.get(), log := RewriteLog()))
    try:
        yield log
    finally:
        _logs.reset(token)


def note_rewrite(pattern: str, in_graph: bool, root_name: str, touched: list[Operation]) -> None:
    for log in _logs.get():
        log.add(pattern, in_graph, root_name, touched)
