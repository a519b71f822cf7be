"""Which calls hand a node's inputs straight to a function, and which functions have other callers too."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.attributes import function_attributes, text_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.library import gradients_of, registered_gradients_of
from tfg_dialect.ir.module import bodies_of, find_graph, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import PARTNERS, Call, referenced_names, resolve_callees

__all__ = ["direct_calls", "is_opaque", "open_functions"]


def is_opaque(node: NodeOp) -> bool:
    """Whether its operands and results may not be the inputs and outputs of its op, one for one."""
    if node.is_bundled or is_malformed(node):
        return True
    return any(type(value.owner) is GetResultOp and value.owner.position is None for value in node.operands)


def direct_calls(node: NodeOp, module: ModuleOp) -> list[Call]:
    """What a call runs, the branches of an If or a Case, or the condition and body of a While.

    There are none if a function is missing, or if an operand stands for a whole list.
    """
    calls = resolve_callees(node, module)
    if None in calls or is_opaque(node):
        return []
    return [call for call in calls if call is not None]


def open_functions(module: ModuleOp, followed: Callable[[NodeOp], int] | None = None) -> set[str]:
    """The functions that may get arguments other than through the followed calls of concrete bodies.

    `followed` says into how many functions a node is followed. By default those are its `direct_calls`.
    """
    followed = followed or (lambda node: len(direct_calls(node, module)))
    functions = functions_of(module)
    if find_graph(module) is None or not functions:
        return set(functions)
    found = set(stated_interface(module).functions)
    found.update(gradient for _, gradient in [*gradients_of(module), *registered_gradients_of(module)])
    for name, function in functions.items():
        attributes = [*function.attributes.values(), *function.signature.defaults.values()]
        found.update(reference.callee for reference in function_attributes(attributes))
        found.update(text_of(function.attributes.get(f"tf.{key}")) for key in PARTNERS)
        if "tf.api_implements" in function.attributes:
            found.add(name)
    for body in bodies_of(module):
        for node in nested_nodes(body):
            if not node.regions and (names := referenced_names(node)):
                found.update(text_of(node.attributes.get(key)) for key in PARTNERS)
                if body.is_generic or followed(node) != len(names):
                    found.update(names)
    return found & functions.keys()
