from __future__ import annotations

from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Feedable
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.model.interface import Port, restate_ports
from tfg_dialect.semantics.running.intended_changes import note_changed_results, note_redeclared
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.precision.widening import widen
from tfg_dialect.transforms.rewriting.precision.widening_plan import HALF_TYPES, WideningPlan, has_half_types
from tfg_dialect.transforms.rewriting.remarks import remark

__all__ = ["Float16ToFloat32"]


@dataclass(frozen=True)
class Float16ToFloat32(TfgPass):
    """Converts float16 and bfloat16 computations and constants to float32.

    The pass changes results on purpose, because values are no longer rounded to 16 bits. `--check` reports by
    how much. Casts are added so that fed and fetched tensors keep their types, unless `interface` is set.

    A node keeps its 16-bit types, with Casts around it, if it uses a variable, depends on the bit layout as
    Bitcast does, or is a custom op. A function that is called from outside the graph keeps its signature.
    Generic functions are skipped.
    """

    name = "tfg-float16-to-float32"
    forms = Form.PLAIN

    interface: bool = field(
        default=False, metadata={"help": "Also change the fed and fetched tensors to float32."}
    )

    def run(self, module: ModuleOp) -> bool:
        if not any(map(has_half_types, nested_nodes(module))):
            return False
        plan = WideningPlan(module, changes_interface=self.interface)
        for node, reason in plan.reasons.items():
            remark(node, f"it keeps its 16-bit floats, since {reason}")
        redeclared = _widened_interface(module, plan) if self.interface else set[TensorId]()
        if changed := widen(module, plan, changes_interface=self.interface):
            note_changed_results(module)
        if redeclared:
            _restate_types(module, redeclared)
            note_redeclared(module, (tensor.node for tensor in redeclared))
        return changed


def _widened_interface(module: ModuleOp, plan: WideningPlan) -> set[TensorId]:
    if (graph := find_graph(module)) is None:
        return set()
    body = Body(graph)
    return {
        TensorId(node.node_name, value.index)
        for node in body.nodes
        if node in plan.widened
        for value in node.outputs
        if dtype_of(value) in HALF_TYPES
        and (node.has_trait(Feedable) or body.is_fed(value) or body.is_fetched(value))
    }


def _restate_types(module: ModuleOp, tensors: set[TensorId]) -> None:
    def restated(port: Port) -> Port:
        return replace(port, dtype=DType.FLOAT32) if port.dtype and port.tensor in tensors else port

    restate_ports(module, feed=restated, fetch=restated)
