from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import copy_op_for
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.traits import Debugging
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block

__all__ = ["StripDebug"]


@dataclass(frozen=True)
class StripDebug(TfgPass):
    """Replaces Assert, Print and CheckNumerics with nodes that do nothing.

    A run that would have failed one of these checks now continues. The nodes that ran before a replaced node
    still run. Follow with `tfg-optimize` to remove the replacements and everything that only they needed.
    Generic functions are skipped.
    """

    name = "tfg-strip-debug"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        return edit_every_block(module, _strip, generic=False)


def _strip(body: Body) -> None:
    hazards = analyses_of(body.module).get(Hazards)
    for node in body.nodes:
        if node.has_trait(Debugging) and not is_malformed(node):
            passed, dropped = node.inputs[: len(node.outputs)], node.inputs[len(node.outputs) :]
            tokens = hazards.tokens_for(dropped, body)
            attributes = {"T": node.attr("T")} if passed and node.attr("T") else {}
            stand_in = body.add(copy_op_for(len(passed)), passed, attributes, controls=tokens, before=node)
            body.replace(node, stand_in)
