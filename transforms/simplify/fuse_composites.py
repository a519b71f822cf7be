from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.semantics.analysis.direct_calls import is_opaque
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.composites import activations, norms  # noqa: F401
from tfg_dialect.transforms.rewriting.composites.expansion import Fusion, tolerance_for
from tfg_dialect.transforms.rewriting.composites.finders import FINDERS
from tfg_dialect.transforms.rewriting.orphans import erase_orphans

__all__ = ["COMPOSITES", "FuseComposites"]

COMPOSITES = "_Gelu", "_HardSigmoid", "_HardSwish", "_LayerNorm", "_Mish", "_PRelu", "_RmsNorm"


@dataclass(frozen=True)
class FuseComposites(TfgPass):
    """Replaces the formulas of layer norm, GELU and similar layers with single ops.

    Use it for a target that has such ops. The new ops are `_LayerNorm`, `_RmsNorm`, `_Gelu`, `_HardSigmoid`,
    `_HardSwish`, `_Mish` and `_PRelu`. They exist only in tfg-opt, so TensorFlow cannot load them.
    `tfg-decompose` expands them again.

    Formulas are compared as polynomials, so the order and grouping of their steps do not matter. Results may
    differ by rounding.

    A formula is not fused if another node uses one of its intermediate values, or if its weights are not
    constants. A norm must work on the last axes, and the sizes of those axes must be in the types, as they
    are in the checked form. A graph or function with TF1 control flow is skipped.
    """

    name = "tfg-fuse-composites"
    forms = Form.REGIONS

    ops: tuple[str, ...] = field(
        default=(), metadata={"help": "Create only these ops. By default, all are created."}
    )

    def run(self, module: ModuleOp) -> bool:
        for name in self.ops:
            if name not in COMPOSITES:
                raise TfgError(f"'{name}' is not a composite op{did_you_mean(name, COMPOSITES)}")

        @cache
        def has_frames_or_dead_values(op: BodyOp) -> bool:
            return any(node.has_trait(V1ControlFlow) for node in op.nodes)

        def edit(body: Body) -> None:
            anchors = [node for node in body.nodes if node.op_type in FINDERS]
            if not anchors or has_frames_or_dead_values(body.op):
                return
            for anchor in anchors:
                if anchor.parent is not None and (fusion := self._fusion_around(anchor, body)) is not None:
                    _fuse(fusion, body, analyses_of(module).get(Effects))

        return edit_every_block(module, edit, generic=False)

    def _fusion_around(self, anchor: NodeOp, body: Body) -> Fusion | None:
        if is_opaque(anchor) or tolerance_for(anchor.results[0]) is None:
            return None
        fusions = (fusion for finder in FINDERS[anchor.op_type] for fusion in finder(body, anchor))
        # A reference to a variable has a type of its own, and may change between two steps.
        usable = (fusion for fusion in fusions if tolerance_for(fusion.x) is not None)
        return next((fusion for fusion in usable if fusion.op_type in (self.ops or COMPOSITES)), None)


def _fuse(fusion: Fusion, body: Body, effects: Effects) -> None:
    """New constants go where the checked form has all of them: at the start of the function."""
    editors = [body]
    while isinstance(editor := editors[-1], RegionBody):
        editors.append(editor.outer)
    root, top, dtype = fusion.root, editors[-1], dtype_of(fusion.x)
    weights = [
        top.constant(
            values,
            dtype,
            name=f"{root.node_name}/{name}",
            before=top.block.first_op,
            result_types=[tensor_type(dtype, values.shape)],
        )
        for name, values in fusion.weights.items()
    ]
    inputs, orphans = [fusion.x, *weights], _steps_before(root, fusion)
    fused = body.add(fusion.op_type, inputs, fusion.attrs, before=root, result_types=[root.results[0].type])
    body.replace(root, fused)
    for editor in editors:
        erase_orphans(editor, effects, orphans)


def _steps_before(root: NodeOp, fusion: Fusion) -> set[Operation]:
    """The nodes of the formula, and those that they take from outer blocks."""

    def before(op: Operation) -> Iterable[Operation]:
        return predecessors(op) if op.parent is root.parent and op is not fusion.x.owner else ()

    return reachable(list[Operation]([root]), before)
