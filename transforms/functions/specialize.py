from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.library import SPECIALIZED, gradients_of
from tfg_dialect.ir.marks import interface_mark
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import interface_of
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, resolve_call
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.kernel_state import functions_with_shared_state
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.call_sites import check_call, live_bodies, retarget
from tfg_dialect.transforms.rewriting.functions.node_budget import NodeBudget, max_nodes_option, skipping
from tfg_dialect.transforms.rewriting.functions.parameters import (
    add_copy,
    remove_outputs,
    replace_inputs_with_constants,
)

__all__ = ["Specialize", "Specializer"]


@dataclass(frozen=True)
class Specialize(TfgPass):
    """Gives each call a copy of its function that is simplified for that call.

    In the copy, the call's attributes are filled in, its constant inputs that are not fed become nodes, and
    the outputs that it does not use are removed. The call takes over the control inputs of those constants.
    Calls that agree in all these respects share one copy. The copy is named
    `<function>_specialized_for_<node>` and is marked `_GrapplerSpecializedFunc`.

    A function is not specialized if it is recursive, has a custom gradient, is marked `api_implements`, or
    has seeded random numbers or a resource that several calls share. A call that TensorFlow lowers (inlines
    before a run) is also left unchanged.
    """

    name = "tfg-specialize"
    forms = Form.PLAIN

    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        if not functions_of(module):
            return False
        specializer, changed = Specializer(module, self.max_nodes), False
        for op in live_bodies(module, specializer.calls):
            changed |= specializer.run_on(op)
        return changed


class Specializer:
    def __init__(self, module: ModuleOp, max_nodes: int) -> None:
        self.calls = analyses_of(module).get(CallGraph)
        self.from_generic: set[FuncOp] = set()
        """The copies whose originals are generic."""
        self._module, self._budget = module, NodeBudget(max_nodes)
        self._recursive, self._gradients = self.calls.recursive(), dict(gradients_of(module))
        self._instances, self._hazards = Instances(), analyses_of(module).get(Hazards)
        self._effects, self._shared = analyses_of(module).get(Effects), functions_with_shared_state(module)
        self._copies: dict[Hashable, FuncOp] = {}

    def run_on(self, op: BodyOp) -> bool:
        body = Body(op)
        for node in body.nodes:
            if (call := resolve_call(node)) is not None:
                with skipping(node):
                    self._specialize(body, node, call)
        return body.changed

    @cached_property
    def _last_named_ports(self) -> dict[str, int]:
        entries = interface_of(self._module).entries
        tensors = (port.tensor for entry in entries for port in (*entry.feeds, *entry.fetches))
        return dict(sorted(tensors))

    def _specialize(self, body: Body, node: NodeOp, call: Call) -> None:
        tensors = (lasting_constant_of(value, body, self._effects) for value in node.inputs)
        constants = {index: tensor for index, tensor in enumerate(tensors) if tensor is not None}
        # An output that the interface names keeps its index, so those before it stay too.
        named = -1 if isinstance(body.op, FuncOp) else self._last_named_ports.get(node.node_name, -1)
        outputs = tuple(o.index for o in node.outputs if o.first_use is not None or o.index <= named)
        if not (constants or call.function.is_generic or len(outputs) < len(node.outputs)):
            return
        if asks_for_lowering(node):
            raise TfgError("TensorFlow inlines it, and then runs only the parts that are needed")
        self._refuse_if_bound(call.function)
        function = self._instances.get(call)
        check_call(node, function, node.inputs)

        key = function, tuple(constants.items()), outputs
        if key not in self._copies:
            self._budget.spend(len(function.nodes) + 1)
            place = (node.node_name or node.op_type).replace("/", "_")
            copy = add_copy(self._module, function, f"{function.sym_name}_specialized_for_{place}")
            copy.set_attr(SPECIALIZED, True)
            replace_inputs_with_constants(copy, constants)
            remove_outputs(copy, set(range(len(node.outputs))).difference(outputs), self._hazards)
            self._copies[key] = copy
            if call.function.is_generic:
                self.from_generic.add(copy)
        sources = [producer(value) for index, value in enumerate(node.inputs) if index in constants]
        body.add_controls(node, (token for source in sources if source for token in source.control_inputs))
        inputs = [index for index in range(len(node.inputs)) if index not in constants]
        retarget(body, node, call, self._copies[key], inputs, outputs)

    def _refuse_if_bound(self, function: FuncOp) -> None:
        if function.sym_name in self._gradients:
            raise TfgError(f"{function.describe()} has a custom gradient")
        if function.sym_name in self._recursive:
            raise TfgError(f"{function.describe()} is recursive")
        if function.sym_name in self._shared:
            raise TfgError(f"the calls of {function.describe()} share random numbers or a resource")
        if mark := interface_mark(function):
            raise TfgError(f"{function.describe()} must keep the signature of its {mark}")
