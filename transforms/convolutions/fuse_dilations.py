from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.dilations import DilationFuser, is_batch_to_space
from tfg_dialect.transforms.rewriting.grouped_convolutions import keep_groups_unfused
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["FuseDilations"]


@dataclass(frozen=True)
class FuseDilations(TfgPass):
    """Replaces SpaceToBatchND, a convolution and BatchToSpaceND with one dilated convolution.

    TensorFlow and Keras write a dilated convolution over one, two or three axes as these three ops. The image
    may have any size, and there may be a bias or an activation between the ops. Sums may be rounded
    differently.

    TensorFlow's plain CPU kernels do not support dilations in a depthwise convolution or a Conv3D. Unless
    `cpu` is false, a depthwise convolution therefore becomes a grouped Conv2D, and a Conv3D is left
    unchanged. A bias or a batch norm after a grouped Conv2D becomes plain arithmetic, because TensorFlow
    would otherwise fuse it into a kernel that does not support groups.
    """

    name = "tfg-fuse-dilations"
    forms = Form.REGIONS

    cpu: bool = field(
        default=True, metadata={"help": "Create only nodes that TensorFlow's plain CPU kernels can run."}
    )

    def run(self, module: ModuleOp) -> bool:
        if not any(map(is_batch_to_space, nested_nodes(module))):
            return False
        shapes, needed = analyses_of(module).get(ShapeAnalysis), reachable_functions(module)

        def fuse(body: Body) -> None:
            fuser = DilationFuser(body, lambda value: shapes.info(value).static_shape, for_cpu=self.cpu)
            kept = fuser.fuse_all()
            if not isinstance(body.op, FuncOp) or body.op.sym_name in needed:
                for convolution, reason in kept.items():
                    remark(convolution, f"not fused: {reason}")

        changed = edit_every_block(module, fuse, generic=False)
        if changed and self.cpu:
            edit_every_block(module, keep_groups_unfused, generic=False)
        return changed
