from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["DropOutputShapes"]


@dataclass(frozen=True)
class DropOutputShapes(TfgPass):
    """Removes the `_output_shapes` attribute from nodes.

    The attribute is only a hint, and is not part of any op's signature.
    """

    name = "tfg-drop-unregistered-output-shapes"
    forms = Form.REGIONS

    skip: tuple[str, ...] = field(
        default=(), metadata={"help": "Keep the attribute on these ops, written as `Conv2D` or `tfg.Conv2D`."}
    )

    def run(self, module: ModuleOp) -> bool:
        kept = {name.removeprefix("tfg.") for name in self.skip}
        nodes = [
            n for n in nested_nodes(module) if "_output_shapes" in n.attributes and n.op_type not in kept
        ]
        for node in nodes:
            del node.attributes["_output_shapes"]
        return bool(nodes)
