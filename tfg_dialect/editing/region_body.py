"""The editor for one region."""

from __future__ import annotations

from xdsl.ir import Block, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.ir.marks import DO_NOT_REMOVE
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import YieldOp, block_of

__all__ = ["RegionBody", "editors_within"]


class RegionBody(Body):
    """Edits the nodes of `block`, a region of one of the nodes of `outer`."""

    def __init__(self, block: Block, outer: Body) -> None:
        self.outer = outer
        super().__init__(outer.op, block)

    def _is_captured(self, subject: SSAValue | NodeOp) -> bool:
        block = subject.parent if isinstance(subject, NodeOp) else block_of(subject)
        return block is not None and block is not self.block

    def is_fed(self, subject: SSAValue | NodeOp) -> bool:
        return self._is_captured(subject) and self.outer.is_fed(subject)

    def is_fetched(self, value: SSAValue) -> bool:
        return self._is_captured(value) and self.outer.is_fetched(value)

    def _note_change(self) -> None:
        self.changed = True
        self.outer._note_change()  # noqa: SLF001

    def is_pinned(self, node: NodeOp) -> bool:
        if self._is_captured(node):
            return self.outer.is_pinned(node)
        is_awaited = any(isinstance(use.operation, YieldOp) for use in node.control.uses)
        return is_awaited or DO_NOT_REMOVE in node.attributes

    def control_of(self, value: SSAValue) -> SSAValue:
        return self.outer.control_of(value) if self._is_captured(value) else super().control_of(value)


def editors_within(body: Body) -> list[Body]:
    """`body`, and an editor for each region in it. Outer ones come first."""
    editors = [body]
    for editor in editors:
        editors += (RegionBody(region.block, editor) for node in editor.nodes for region in node.regions)
    return editors
