"""Whether a node does more than compute its outputs from its inputs."""

from __future__ import annotations

from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attributes import PlaceholderAttr
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.marks import is_protected
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import (
    Feedable,
    Forwards,
    HasEffects,
    Irreplaceable,
    V1ControlFlow,
)
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import incoming, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.buffers import is_reference, nodes_on_written_buffers
from tfg_dialect.semantics.analysis.calls import referenced_names

__all__ = ["Effects"]


class Effects:
    """Answers for the nodes of one module. It is out of date once a function does something else."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._functions = functions_of(module)

    def __repr__(self) -> str:
        return f"<Effects of a module with {len(self._functions)} functions>"

    def has_side_effects(self, node: NodeOp) -> bool:
        """Whether running the node may read or change state. An unknown op may."""
        return self.acts_itself(node) or any(map(self._callee_acts, referenced_names(node)))

    def is_pure(self, node: NodeOp) -> bool:
        """Whether the node may be merged with an equal one, or replaced by the values that it computes."""
        if node.has_trait(Irreplaceable) or is_protected(node) or self.has_side_effects(node):
            return False
        read = [value for value in incoming(node) if not is_control(value)] if node.regions else node.inputs
        return not any(map(is_reference, read)) and node not in self._on_written_buffers

    def may_be_overwritten(self, constant: SSAValue) -> bool:
        """Whether an in-place op may write into `constant`, the value of a Const."""
        return producer(constant) in self._on_written_buffers

    @cached_property
    def _on_written_buffers(self) -> set[NodeOp]:
        return nodes_on_written_buffers(self._module)

    @cached_property
    def _acting_functions(self) -> set[str]:
        callers: dict[str, list[str]] = {}
        acting: list[str] = []
        for name, function in self._functions.items():
            for node in function.nodes:
                callees = referenced_names(node)
                for callee in callees:
                    callers.setdefault(callee, []).append(name)
                # A placeholder may stand for any function.
                is_open = function.is_generic and any(_may_be_function(node, key) for key in node.attributes)
                outside = (callee for callee in callees if callee not in self._functions)
                if is_open or self.acts_itself(node) or any(map(self._callee_acts, outside)):
                    acting.append(name)
        return reachable(acting, lambda name: callers.get(name, ()))

    def _callee_acts(self, name: str) -> bool:
        if name in self._functions:
            return self._functions[name].is_stateful or name in self._acting_functions
        signature = find_signature(self._module, name)
        return signature is None or signature.is_stateful or op_has_trait(name, HasEffects)

    def acts_itself(self, node: NodeOp) -> bool:
        """Like `has_side_effects`, but without regard to the functions that the node calls."""
        if node.regions:
            return any(self.acts_itself(inner) for inner in nested_nodes(node) if not inner.regions)
        signature = node.signature
        if signature is None or signature.is_stateful or node.has_trait(HasEffects):
            return True
        if is_malformed(node):
            return True
        if node.has_trait(V1ControlFlow):
            return False
        if signature.has_references:
            return True
        if DType.RESOURCE not in map(dtype_of, node.inputs):
            return False
        only_passes_it_on = node.has_trait(Forwards) or node.has_trait(Feedable)
        return not only_passes_it_on and not referenced_names(node)


def _may_be_function(node: NodeOp, key: str) -> bool:
    signature = node.signature
    is_placeholder = isinstance(node.attributes[key], PlaceholderAttr)
    return is_placeholder and (
        signature is None or key not in signature.attrs or "func" in signature.attrs[key].kind
    )
