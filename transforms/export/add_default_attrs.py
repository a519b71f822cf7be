from __future__ import annotations

from dataclasses import dataclass

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import NodeOp, attribute_key
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.transforms.infrastructure.patterns import NodePattern, apply_patterns

__all__ = ["AddDefaultAttrs"]


class StateDefaults(NodePattern):
    def rewrite(self, node: NodeOp, body: Body) -> None:
        if (signature := node.signature) is None:
            return
        defaults = {attribute_key(name): default for name, default in signature.defaults.items()}
        if defaults.keys() <= node.attributes.keys():
            return
        node.attributes = defaults | node.attributes
        body.mark_modified(node)


@dataclass(frozen=True)
class AddDefaultAttrs(BodyPass):
    """Adds to each node the attributes that it omits, with their default values.

    Use it for a client that does not know the defaults. Nodes of ops without a known signature are left
    unchanged.
    """

    name = "tfg-add-default-attrs"
    forms = Form.REGIONS

    def run_on(self, body: Body, effects: Effects) -> None:
        apply_patterns(body, [StateDefaults()])
