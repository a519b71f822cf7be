from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["RegionToFunctional"]


@dataclass(frozen=True)
class RegionToFunctional(TfgPass):
    """Converts every op with regions into an If, Case, While or For that calls functions.

    Values that a region uses from outside become inputs of the op. If a region still equals the function that
    it was made from, the op calls that function again. Other regions become new functions.
    """

    name = "tfg-region-to-functional"
    forms = Form.REGIONS

    force_control_capture: bool = field(
        default=False,
        metadata={
            "help": "If a region uses a control token from outside, pass it through a Const instead of making it "
            "a control input of the op."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        return Outliner(chain_tokens=self.force_control_capture).outline_all(module)
