"""Decomposes the ops of the checked form that a back end has no rule for."""

from __future__ import annotations

from collections.abc import Collection

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.checked_form import main_function
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.transforms.infrastructure.passes import run_step
from tfg_dialect.transforms.rewriting.checked_form.conversion import checked_function, replace_content
from tfg_dialect.transforms.simplify.decompose import Decompose

__all__ = ["decompose_all_but"]


def decompose_all_but(
    kept: Collection[str], module: ModuleOp, obstacles: Obstacles, *, keep_lists: bool = False
) -> None:
    """The steps of a decomposition have no shapes, so the checked form is made again."""
    records = map(record_of, {node.op_type for node in nested_nodes(main_function(module))}.difference(kept))
    if not any(record and record.decomposition for record in records):
        return
    revision_of(module).note_edit()
    if run_step(Decompose(keep=tuple(filter(record_of, kept))), module):
        # Known obstacles would only be found again, together with the stand-ins for their operands.
        found = Obstacles() if obstacles.nodes else obstacles
        replace_content(module, checked_function(module, found, keep_lists=keep_lists))
