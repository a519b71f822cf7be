from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.instantiation import type_parameters
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, resolve_call, resolve_reference
from tfg_dialect.semantics.analysis.instances import Instances
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.call_sites import (
    annotations_among,
    check_call,
    live_bodies,
    retarget,
)
from tfg_dialect.transforms.rewriting.functions.node_budget import NodeBudget, max_nodes_option, skipping
from tfg_dialect.transforms.rewriting.functions.parameters import add_copy

__all__ = ["Instantiate"]


@dataclass(frozen=True)
class Instantiate(TfgPass):
    """Replaces generic functions with concrete copies for the types that their calls use.

    A generic function is one whose types or attributes each call supplies. The pass handles calls by name,
    and functions in attributes such as `f`, `body` and `branches`. Calls that supply the same values share
    one copy. A generic gradient function is instantiated together with its function.
    """

    name = "tfg-instantiate"
    forms = Form.PLAIN

    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        if not any(function.is_generic for function in functions_of(module).values()):
            return False
        library, changed = _Library(module, NodeBudget(self.max_nodes)), False
        for op in live_bodies(module, analyses_of(module).get(CallGraph)):
            body = Body(op)
            for node in body.nodes:
                with skipping(node):
                    library.rewrite(body, node)
            changed |= body.changed
        return changed


class _Library:
    def __init__(self, module: ModuleOp, budget: NodeBudget) -> None:
        self._module, self._budget = module, budget
        self._instances = Instances()
        self._added: dict[Hashable, FuncOp] = {}

    def rewrite(self, body: Body, node: NodeOp) -> None:
        call = None if tensorflow_signature(node.op_type) else resolve_call(node)
        if call is not None and call.function.is_generic:
            check_call(node, self._instances.get(call), node.inputs)
            retarget(
                body, node, call, self._concrete(call), range(len(node.inputs)), range(len(node.outputs))
            )
            return
        for key, attribute in list(node.attributes.items()):
            if (concrete := self._attribute(attribute)) is not attribute:
                node.attributes[key] = concrete
                body.mark_modified(node)

    def _attribute(self, attribute: Attribute) -> Attribute:
        if isinstance(attribute, ArrayAttr):
            items = [self._attribute(item) for item in attribute.data]
            is_same = all(new is old for new, old in zip(items, attribute.data, strict=True))
            return attribute if is_same else ArrayAttr(items)
        call = resolve_reference(self._module, attribute)
        if call is None or not call.function.is_generic:
            return attribute
        return FuncAttr.of(self._concrete(call).sym_name, annotations_among(call.attributes))

    def _concrete(self, call: Call) -> FuncOp:
        """TensorFlow instantiates a gradient with the attributes of its function, so that is done here too."""
        functions, chain = functions_of(self._module), {call.function: self._instances.get(call)}
        gradient = call.function.gradient
        while gradient is not None and gradient in functions and functions[gradient].is_generic:
            function = functions[gradient]
            if function in chain:
                raise TfgError(f"{function.describe()} is its own gradient")
            chain[function], gradient = (
                self._instances.get(Call(function, call.attributes)),
                function.gradient,
            )
        for generic, instance in reversed(chain.items()):
            key = instance, gradient
            if key not in self._added:
                self._budget.spend(len(instance.nodes) + 1)
                self._added[key] = add_copy(self._module, instance, _name(generic, call))
                self._added[key].gradient = gradient
            gradient = self._added[key].sym_name
        return functions[str(gradient)]


def _name(generic: FuncOp, call: Call) -> str:
    """Such as `total_float32_3`."""
    values = map(to_python, type_parameters(generic, call.attributes).values())
    words = [str(value) for value in values if isinstance(value, DType | int)]
    return "_".join([generic.sym_name, *(words or ["instance"])])
