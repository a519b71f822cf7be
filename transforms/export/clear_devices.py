from __future__ import annotations

from dataclasses import dataclass

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.node import ASSIGNED_DEVICE, DEVICE, NodeOp
from tfg_dialect.semantics.analysis.calls import CallGraph
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.transforms.infrastructure.patterns import NodePattern, apply_patterns

__all__ = ["ClearDevices"]


class ForgetDevice(NodePattern):
    def rewrite(self, node: NodeOp, body: Body) -> None:
        for key in node.attributes.keys() & {DEVICE, ASSIGNED_DEVICE}:
            del node.attributes[key]
            body.mark_modified(node)


@dataclass(frozen=True)
class ClearDevices(BodyPass):
    """Removes the device from every node, so that the graph loads on any machine.

    Colocation constraints are kept.
    """

    name = "tfg-clear-devices"
    forms = Form.REGIONS
    preserves = (CallGraph, Effects, Hazards)

    def run_on(self, body: Body, effects: Effects) -> None:
        apply_patterns(body, [ForgetDevice()])
