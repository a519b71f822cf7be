from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["RegionToFunctional"]


@dataclass(frozen=True)
class RegionToFunctional(TfgPass):
    """Turns every op with regions into an If, Case, While or For.

    What the regions capture becomes inputs of the op. Regions that still equal the functions that
    they were made from call those again; others become new functions.
    """

    name = "tfg-region-to-functional"
    forms = Form.REGIONS

    force_control_capture: bool = field(
        default=False,
        metadata={"help": "pass a captured control token through a Const, not as a control input of the op"},
    )

    def run(self, module: ModuleOp) -> bool:
        return Outliner(chain_tokens=self.force_control_capture).outline_all(module)
