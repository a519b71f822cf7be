from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.consolidation import restate_attributes
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["PrepareAttrsExport"]


@dataclass(frozen=True)
class PrepareAttrsExport(TfgPass):
    """Restores the attributes that `tfg-consolidate-attrs` removed, from the types of the values.

    Also run it first on TFG text in which TensorFlow's tfg-opt left an If or a While without its type
    attributes.
    """

    name = "tfg-prepare-attrs-export"
    forms = ~Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        before = [{**op.attributes, **op.properties} for op in module.walk()]
        restate_attributes(module)
        return before != [{**op.attributes, **op.properties} for op in module.walk()]
