"""xDSL's pattern driver, with a public name for the choice of ops to visit."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, Operation, Region
from xdsl.pattern_rewriter import PatternRewriteWalker

__all__ = ["ExtensibleWalker"]


class ExtensibleWalker(PatternRewriteWalker):
    def ops_to_visit(self, region: Region) -> Iterable[Operation]:
        """Those that each round starts with, the last to be visited first."""
        return region.walk(reverse=True, region_first=True)

    def _populate_worklist(self, op: Operation | Region | Block) -> None:
        assert isinstance(op, Region)
        for found in self.ops_to_visit(op):
            self._worklist.push(found)
