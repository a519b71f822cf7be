"""Applies an edit to every region, and preserves the control dependencies of the ops that hold regions."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import contextmanager

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.ir.regions import RegionOp
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import incoming, producer
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.rewriting.orphans import erase_orphans

__all__ = ["edit_each_block", "editing_regions"]


def edit_each_block(body: Body, edit: Callable[[Body], None], *, innermost_first: bool = False) -> None:
    """Calls `edit` with `body`, and with an editor for each region in it at any depth."""
    if not innermost_first:
        edit(body)
    for op in body.nodes:
        if op.regions and isinstance(op, RegionOp) and op.parent is not None:
            with editing_regions(op, body) as regions:
                for region in regions:
                    edit_each_block(region, edit, innermost_first=innermost_first)
    if innermost_first:
        edit(body)


@contextmanager
def editing_regions(op: RegionOp, body: Body) -> Generator[list[RegionBody]]:
    """Gives an editor for each region of `op`, a node of `body`.

    Unless it is lowered, the op waits for what its regions capture, and is dead if that is. So if they stop
    using a value whose order or deadness matters, the op gets a control input in its place. Other such
    values go if nothing needs them.
    """
    captured = op.captures
    regions = [RegionBody(block, body) for block in op.blocks]
    yield regions
    if not any(region.changed for region in regions):
        return
    still_awaited = set(incoming(op))
    if released := [value for value in captured if value not in still_awaited]:
        analyses = analyses_of(body.module)
        awaited = [value for value in released if _must_wait(op, value, body, analyses.get(Hazards))]
        body.add_controls(op, [value if is_control(value) else body.control_of(value) for value in awaited])
        erase_orphans(body, analyses.get(Effects), map(producer, released))


def _must_wait(op: RegionOp, value: SSAValue, body: Body, hazards: Hazards) -> bool:
    if hazards.runtime.is_lowered(op):
        return False
    if hazards.behind(value) > Hazard.NONE:
        return True
    # Behind an argument there may be anything, which matters to an op that touches state.
    source = producer(value)
    may_follow_argument = not body.is_graph and (source is None or bool(incoming(source)))
    return may_follow_argument and hazards.of(op) > Hazard.NONE
