from __future__ import annotations

from dataclasses import dataclass

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp, attribute_key
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.transforms.infrastructure.patterns import NodePattern, apply_patterns

__all__ = ["StripDefaultAttrs"]


class DropDefaults(NodePattern):
    def rewrite(self, node: NodeOp, body: Body) -> None:
        signature = node.signature
        if signature is None or node.op_type in functions_of(body.module):
            return
        for name, default in signature.defaults.items():
            if node.attributes.get(attribute_key(name)) == default:
                del node.attributes[attribute_key(name)]
                body.mark_modified(node)


@dataclass(frozen=True)
class StripDefaultAttrs(BodyPass):
    """Removes the attributes whose values equal their defaults.

    The graph gets smaller, and an older TensorFlow that does not know those attributes can load it. Calls by
    name, and nodes of ops without a known signature, are left unchanged.
    """

    name = "tfg-strip-default-attrs"
    forms = Form.REGIONS

    def run_on(self, body: Body, effects: Effects) -> None:
        apply_patterns(body, [DropDefaults()])
