from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import bodies_of, find_graph, function_named
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.traits import SymbolicGradient
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.calls import Call, differentiated_in, resolve_reference
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.differentiation import differentiate
from tfg_dialect.transforms.rewriting.functions.nested_inlining import NestedInliner, aggressive_option
from tfg_dialect.transforms.rewriting.functions.node_budget import max_nodes_option, skipping

__all__ = ["InlineSymbolicGradient"]

_Derived: TypeAlias = dict[tuple[FuncOp, tuple[DType | None, ...]], FuncOp | TfgError]
"""By the function and the types of the gradients, its gradient function or why it has none."""


@dataclass(frozen=True)
class InlineSymbolicGradient(TfgPass):
    """Replaces each SymbolicGradient node with nodes that compute the gradient.

    If the library has a gradient function for the differentiated function, the pass inlines it. Otherwise it
    differentiates the function in reverse mode. A SymbolicGradient is left unchanged if one of the ops has no
    gradient rule, or if a function cannot be inlined.
    """

    name = "tfg-inline-symbolic-gradient"
    forms = Form.PLAIN

    aggressive: bool = aggressive_option()
    max_nodes: int = max_nodes_option()

    def run(self, module: ModuleOp) -> bool:
        if not any(map(differentiated_in, bodies_of(module))):
            return False
        inliner, changed = NestedInliner(module, self.max_nodes, self.aggressive), False
        derived: _Derived = {}
        # Callees come first, so that a gradient of a gradient finds ordinary ops.
        for op in filter(None, [*inliner.calls.callees_first(), find_graph(module)]):
            if op.is_generic:
                continue
            body = Body(op)
            pending = [node for node in reversed(body.nodes) if node.has_trait(SymbolicGradient)]
            while pending:
                node = pending.pop()
                with skipping(node):
                    gradient = _gradient(node, module, inliner, derived)
                    copies = inliner.inline(body, node, gradient, keep_name=not isinstance(op, FuncOp))
                    pending += (copy for copy in copies if copy.has_trait(SymbolicGradient))
            changed |= body.changed
        return changed


def _gradient(node: NodeOp, module: ModuleOp, inliner: NestedInliner, derived: _Derived) -> Call:
    call = resolve_reference(module, node.attributes.get("f"))
    if call is None:
        raise TfgError("its attribute 'f' names no function of the library")
    name = inliner.gradients.get(call.function.sym_name)
    custom = None if name is None else function_named(module, name)
    for function in filter(None, [call.function, custom]):
        if reason := inliner.obstacle(node, function):
            raise TfgError(reason)
    if custom is not None:
        return Call(custom, call.attributes)
    function = inliner.instances.get(call)
    wanted = tuple(map(dtype_of, node.outputs))
    if (function, wanted) not in derived:
        try:
            derived[function, wanted] = differentiate(function, wanted, module, inliner)
        except TfgError as error:
            derived[function, wanted] = error
    if isinstance(outcome := derived[function, wanted], TfgError):
        raise outcome
    return Call(outcome, {})
