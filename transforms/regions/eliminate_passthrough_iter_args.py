from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import editors_within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import bodies_of
from tfg_dialect.ir.regions import LoopRegionOp
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.regions.loop_values import capture_instead

__all__ = ["EliminatePassthroughIterArgs"]


@dataclass(frozen=True)
class EliminatePassthroughIterArgs(TfgPass):
    """Removes the loop variables that a loop passes on unchanged.

    The pass works on loops with regions. The regions then use the initial value directly, and so do the users
    of the loop's result. If the loop has side effects or may be dead, those users still wait for the loop
    through an Identity.

    A result that is fetched or fed must keep its index, so no loop variable before it is removed. A While
    keeps at least one loop variable, because TensorFlow cannot run it otherwise.
    """

    name = "tfg-eliminate-passthrough-iter-args"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        hazards, changed = analyses_of(module).get(Hazards), False
        for op in bodies_of(module):
            for body in reversed(editors_within(Body(op))):
                for loop in body.nodes:
                    if isinstance(loop, LoopRegionOp):
                        capture_instead(loop, range(len(loop.outputs)), body, hazards)
                changed |= body.changed
        return changed
