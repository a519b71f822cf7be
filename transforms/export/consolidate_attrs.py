from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.consolidation import consolidate
from tfg_dialect.forms.plain_form import Form, forms_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["ConsolidateAttrs"]


@dataclass(frozen=True)
class ConsolidateAttrs(TfgPass):
    """Moves shapes from attributes into types, and removes attributes that only repeat types.

    This affects `_output_shapes`, `_input_shapes` and handle data. On control-flow ops it also affects
    `output_shapes`, `T`, `Tcond`, `Tin` and `Tout`. `tfg-prepare-attrs-export` restores these attributes, and
    so does every export.
    """

    name = "tfg-consolidate-attrs"
    forms = ~Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        was_consolidated = Form.CONSOLIDATED in forms_of(module)
        consolidate(module)
        return not was_consolidated
