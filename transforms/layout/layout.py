from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import AddsBias, HasDataFormat
from tfg_dialect.semantics.analysis.manager import holding_analyses
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.layout.applying import apply_plan
from tfg_dialect.transforms.rewriting.layout.inputs import permute_inputs
from tfg_dialect.transforms.rewriting.layout.planning import plan_layout
from tfg_dialect.transforms.rewriting.layout.transposes import is_transpose
from tfg_dialect.transforms.rewriting.layout.values import Shapes, Values

__all__ = ["Layout"]


@dataclass(frozen=True)
class Layout(TfgPass):
    """Converts convolutions, pooling and batch norms to the NCHW or NHWC layout.

    The ops between them, such as activations, Pad, Concat and reductions, are converted too where that saves
    Transposes. New Transposes also cancel against those that the graph already had. A plain CNN ends up with
    one Transpose, at its input.

    Fed and fetched tensors keep their layout, except for those that `inputs` names. Sums may be rounded
    differently. TensorFlow's plain CPU kernels do not support NCHW for convolutions and pooling.
    """

    name = "tfg-layout"
    forms = Form.REGIONS

    to: Literal["NCHW", "NHWC"] = field(
        default="NCHW",
        metadata={"help": "The new layout, `NCHW` or `NHWC`. For volumes, these mean NCDHW and NDHWC."},
    )
    inputs: tuple[str, ...] = field(
        default=(),
        metadata={
            "help": "The inputs that the caller will supply in the new layout, or `all` for every input of rank 4 "
            "or 5."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        if not self.inputs and not any(map(_has_layout, nested_nodes(module))):
            return False
        channels_first = self.to == "NCHW"
        with holding_analyses(module):
            shapes = Shapes(module)

            def edit(body: Body) -> None:
                apply_plan(plan_layout(Values(body, shapes, channels_first=channels_first)))

            changed = False
            if self.inputs:
                changed = permute_inputs(module, self.inputs, shapes, channels_first=channels_first)
            return edit_every_block(module, edit, generic=False) or changed


def _has_layout(node: NodeOp) -> bool:
    return node.has_trait(HasDataFormat) or node.has_trait(AddsBias) or is_transpose(node)
