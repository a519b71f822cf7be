"""Rewrites of single nodes, applied by xDSL's driver."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import nullcontext

from xdsl.ir import Block, Operation, Region
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriterListener,
    RewritePattern,
)

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import OpBug, TfgError, describe_failure, some_of
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.semantics.analysis.manager import holding_analyses
from tfg_dialect.transforms.infrastructure.rewrite_log import note_rewrite
from tfg_dialect.transforms.rewriting.regions.walking import edit_each_block
from tfg_dialect.xdsl_internals.walking import ExtensibleWalker

__all__ = ["NodePattern", "apply_patterns", "name_of"]

_REWRITES_PER_NODE = 20


class NodePattern(ABC):
    """A rewrite of one node, for `apply_patterns`."""

    op_types: Collection[str] | None = None
    """The ops to try it on. None stands for all."""

    def __repr__(self) -> str:
        ops = "all ops" if self.op_types is None else some_of(sorted(self.op_types), 4)
        return f"<{type(self).__name__} for {ops}>"

    @abstractmethod
    def rewrite(self, node: NodeOp, body: Body) -> None:
        """Edits through `body`, or returns without a change if the node does not match."""


class _IndexedPatterns(RewritePattern):
    """Unlike xDSL's greedy applier, this tries only the patterns for a node's op, and erases nothing."""

    def __init__(self, body: Body, patterns: Iterable[NodePattern | RewritePattern]) -> None:
        self.body, self._patterns = body, list(patterns)
        """The editor of the block that is being walked."""
        self._by_op: dict[str, list[NodePattern | RewritePattern]] = {}
        self._budget, self._entered = 1000, set[Block]()
        self._recent: deque[str] = deque(maxlen=100)
        self.touched: list[Operation] = []
        self.failure: TfgError | OpBug | None = None
        """Kept for later, since xDSL would print the whole module into an exception that passes through it."""

    def enter(self, body: Body) -> None:
        if body.block not in self._entered:
            self._entered.add(body.block)
            self._budget += _REWRITES_PER_NODE * len(body.nodes)
        self.body = body

    def patterns_for(self, op_type: str) -> list[NodePattern | RewritePattern]:
        if op_type not in self._by_op:
            self._by_op[op_type] = [
                pattern
                for pattern in self._patterns
                if op_type in (getattr(pattern, "op_types", None) or [op_type])
            ]
        return self._by_op[op_type]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        is_candidate = (
            isinstance(op, NodeOp) and op.parent is self.body.block and self.patterns_for(op.op_type)
        )
        if not is_candidate or self.failure is not None:
            return
        assert isinstance(op, NodeOp)
        self.body.rewriter, root_name = rewriter, op.node_name
        for pattern in self._by_op[op.op_type]:
            try:
                if isinstance(pattern, NodePattern):
                    pattern.rewrite(op, self.body)
                else:
                    pattern.match_and_rewrite(op, rewriter)
            except Exception as error:
                cause = describe_failure(error)
                kind = OpBug if isinstance(error, OpBug) else TfgError
                self.failure = kind(f"{name_of(pattern)} on {op.describe()}: {cause}")
                self.failure.__cause__ = error
                return
            if rewriter.has_done_action:
                note_rewrite(name_of(pattern), self.body.is_graph, root_name, self.touched)
                self.touched.clear()
                self._count(name_of(pattern))
                return

    def _count(self, name: str) -> None:
        self._recent.append(name)
        self._budget -= 1
        if self._budget < 0:
            self.failure = TfgError(
                f"these patterns keep rewriting the graph and never converge: {', '.join(sorted(set(self._recent)))}"
            )


class _Walker(ExtensibleWalker):
    """Queues only the nodes that a pattern may match, since a visit costs more than most matches."""

    def ops_to_visit(self, region: Region) -> Iterator[Operation]:
        assert isinstance(self.pattern, _IndexedPatterns)
        wanted = self.pattern.patterns_for
        return (node for node in reversed(nodes_in(region.block)) if wanted(node.op_type))


def name_of(pattern: NodePattern | RewritePattern) -> str:
    return getattr(pattern, "name", type(pattern).__name__)


def apply_patterns(body: Body, patterns: Iterable[NodePattern | RewritePattern]) -> None:
    """Applies `patterns` in `body` with xDSL's driver until none matches. Never settling is an error.

    It goes into regions too, where a pattern gets the region's editor. The analyses are held meanwhile.
    """
    indexed = _IndexedPatterns(body, patterns)
    edited: list[Body] = []

    def walk(editor: Body) -> None:
        indexed.enter(editor)
        region = editor.block.parent
        assert region is not None
        listener = PatternRewriterListener(
            operation_insertion_handler=[indexed.touched.append],
            operation_removal_handler=[editor.note_erased],
            operation_modification_handler=[indexed.touched.append],
        )
        try:
            was_rewritten = _Walker(indexed, listener=listener).rewrite_region(region)
        finally:
            editor.rewriter = None
        if was_rewritten:
            editor.mark_modified(editor.op)
            edited.append(editor)
        if indexed.failure is not None:
            raise indexed.failure

    module = module_of(body.op)
    with nullcontext() if module is None else holding_analyses(module):
        edit_each_block(body, walk)
        # A rewrite in a region may take the last other user from a node outside, which then matches.
        while any(editor is not body for editor in edited):
            edited.clear()
            edit_each_block(body, walk)
