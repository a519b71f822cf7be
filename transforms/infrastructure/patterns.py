"""Rewrites of single nodes, applied by xDSL's driver."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterable, Iterator

from xdsl.ir import Operation, Region
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriterListener,
    RewritePattern,
)

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, describe_exception
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.transforms.infrastructure.rewrite_log import note_rewrite
from tfg_dialect.xdsl_internals import ExtensibleWalker

__all__ = ["NodePattern", "apply_patterns"]

_REWRITES_PER_NODE = 20


class NodePattern(ABC):
    """A rewrite of one node, for `apply_patterns`."""

    op_types: Collection[str] | None = None
    """The ops to try it on. None stands for all."""

    @abstractmethod
    def rewrite(self, node: NodeOp, body: Body) -> None:
        """Edits through `body`, or returns without a change if the node does not match."""


class _IndexedPatterns(RewritePattern):
    """Unlike xDSL's greedy applier, this tries only the patterns for a node's op, and erases nothing."""

    def __init__(self, body: Body, patterns: Iterable[NodePattern | RewritePattern]) -> None:
        self._body, self._patterns = body, list(patterns)
        self._by_op: dict[str, list[NodePattern | RewritePattern]] = {}
        self._budget = _REWRITES_PER_NODE * len(body.nodes) + 1000
        self._recent: deque[str] = deque(maxlen=100)
        self.touched: list[Operation] = []
        self.failure: TfgError | None = None
        """Kept for later, since xDSL would print the whole module into an exception that passes through it."""

    def patterns_for(self, op_type: str) -> list[NodePattern | RewritePattern]:
        if op_type not in self._by_op:
            self._by_op[op_type] = [
                pattern
                for pattern in self._patterns
                if op_type in (getattr(pattern, "op_types", None) or [op_type])
            ]
        return self._by_op[op_type]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, NodeOp) or self.failure is not None or not self.patterns_for(op.op_type):
            return
        self._body.rewriter, root_name = rewriter, op.node_name
        for pattern in self._by_op[op.op_type]:
            try:
                if isinstance(pattern, NodePattern):
                    pattern.rewrite(op, self._body)
                else:
                    pattern.match_and_rewrite(op, rewriter)
            except Exception as error:
                cause = str(error) if isinstance(error, TfgError) else describe_exception(error)
                self.failure = TfgError(f"{_name_of(pattern)} on {op.describe()}: {cause}")
                self.failure.__cause__ = error
                return
            if rewriter.has_done_action:
                note_rewrite(_name_of(pattern), self._body.op, root_name, self.touched)
                self.touched.clear()
                self._count(_name_of(pattern))
                return

    def _count(self, name: str) -> None:
        self._recent.append(name)
        self._budget -= 1
        if self._budget < 0:
            self.failure = TfgError(f"these patterns never settle: {', '.join(sorted(set(self._recent)))}")


class _Walker(ExtensibleWalker):
    """Queues only the nodes that a pattern may match, since a visit costs more than most matches."""

    def ops_to_visit(self, region: Region) -> Iterator[Operation]:
        assert isinstance(self.pattern, _IndexedPatterns)
        for outer in reversed(nodes_in(region.block)):
            for node in outer.walk(reverse=True, region_first=True) if outer.regions else (outer,):
                if isinstance(node, NodeOp) and self.pattern.patterns_for(node.op_type):
                    yield node


def _name_of(pattern: NodePattern | RewritePattern) -> str:
    return getattr(pattern, "name", type(pattern).__name__)


def apply_patterns(body: Body, patterns: Iterable[NodePattern | RewritePattern]) -> None:
    """Applies the patterns with xDSL's driver until none matches. A set that never settles is an error."""
    indexed = _IndexedPatterns(body, patterns)

    listener = PatternRewriterListener(
        operation_removal_handler=[body.note_erased],
        operation_modification_handler=[indexed.touched.append],
    )
    try:
        body.changed |= _Walker(indexed, listener=listener).rewrite_region(body.op.regions[0])
    finally:
        body.rewriter = None
    if indexed.failure is not None:
        raise indexed.failure
