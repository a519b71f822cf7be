from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import is_protected
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import SimulatesQuantization
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.running.intended_changes import note_changed_results
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["StripFakeQuant"]


@dataclass(frozen=True)
class StripFakeQuant(TfgPass):
    """Removes the FakeQuant and QuantizeAndDequantize ops of quantization-aware training.

    The pass changes results on purpose, because values are no longer rounded or limited to a range. `--check`
    reports by how much. Updates of a range that ran before a removed op still run. Generic functions are
    skipped.

    Set `clip` if the model relies on the range of a FakeQuant op instead of an activation such as Relu6.
    """

    name = "tfg-strip-fake-quant"
    forms = Form.REGIONS

    clip: bool = field(
        default=False, metadata={"help": "Keep limiting values to the range of each FakeQuant op."}
    )

    def run(self, module: ModuleOp) -> bool:
        if changed := edit_every_block(module, self._strip_all, generic=False):
            note_changed_results(module)
        return changed

    def _strip_all(self, body: Body) -> None:
        for node in body.nodes:
            if not node.has_trait(SimulatesQuantization) or node.parent is None or is_malformed(node):
                continue
            if is_protected(node):
                remark(node, "not removed: it has an attribute by which a runtime looks for it")
                continue
            sources = predecessors(node)
            # The QuantizeAndDequantize ops derive their range, and have an attribute for that.
            if self.clip and "range_given" not in node.attrs:
                _clip(node, body)
            else:
                _bypass(node, body)
            erase_orphans(body, analyses_of(body.module).get(Effects), sources)


def _bypass(node: NodeOp, body: Body) -> None:
    analyses = analyses_of(body.module)
    value, *levels = node.inputs
    tokens = analyses.get(Hazards).tokens_for(levels, body)
    if analyses.get(Effects).is_pure(node):
        body.forward(node, [value], tokens)
        return
    # Its users must go on getting a copy, since the buffer may be written later.
    one = _constant_beside(node, 1, "one", body)
    body.replace(node, body.add("Mul", [value, one], controls=tokens, before=node))


def _clip(node: NodeOp, body: Body) -> None:
    value, *limits = node.inputs
    lowest, highest = limits or [_constant_beside(node, node.attr(key), key, body) for key in ("min", "max")]
    place: dict[str, Any] = {"controls": node.control_inputs, "device": node.device, "before": node}
    raised = body.add("Maximum", [value, lowest], name=f"{node.node_name}/Maximum", **place)
    body.replace(node, body.add("Minimum", [raised, highest], before=node))


def _constant_beside(node: NodeOp, number: float, name: str, body: Body) -> SSAValue:
    return body.constant(
        number,
        dtype_of(node.outputs[0]),
        name=f"{node.node_name}/{name}",
        controls=analyses_of(body.module).get(Hazards).frame_tokens(node.inputs[0], body),
        device=node.device,
        before=node,
    ).outputs[0]
