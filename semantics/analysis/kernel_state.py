"""Which functions must not be copied for one caller, because all their callers share the state of a kernel.

TensorFlow makes one kernel for each node of a function, however many nodes call it. So two calls go on along
one stream of seeded random numbers, and fill one table. Copies of the node would each start anew.
"""

from __future__ import annotations

from collections import Counter

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.attribute_kinds import attr_of_kind
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import UsesNodeName, Variable
from tfg_dialect.semantics.analysis.calls import CallGraph, reachable_functions, referenced_names
from tfg_dialect.semantics.analysis.manager import analyses_of

__all__ = ["functions_with_shared_state", "has_kernel_state"]


def functions_with_shared_state(module: ModuleOp) -> set[str]:
    """Those that hold such a kernel, or call one that does, and that several nodes call."""
    functions = functions_of(module)
    holders = [
        name for name, function in functions.items() if any(map(has_kernel_state, nested_nodes(function)))
    ]
    if not holders:
        return set()
    live = reachable_functions(module) or functions.keys()
    calls = Counter(
        name
        for body in bodies_of(module)
        if not isinstance(body, FuncOp) or body.sym_name in live
        for node in nested_nodes(body)
        if not node.regions and not asks_for_lowering(node)  # Lowering makes copies too.
        for name in referenced_names(node)
    )
    callers = analyses_of(module).get(CallGraph).callers
    return {name for name in reachable(holders, callers.__getitem__) if calls[name] > 1}


def has_kernel_state(node: NodeOp) -> bool:
    """Whether its kernel holds a seeded stream of random numbers, or a resource without a name."""
    if (signature := node.signature) is None:
        return False
    if "seed2" in signature.attrs:
        return any(attr_of_kind(node, key, "int") for key in ("seed", "seed2"))
    if "shared_name" not in signature.attrs or node.has_trait(Variable) or node.has_trait(UsesNodeName):
        return False
    is_named = attr_of_kind(node, "shared_name", "string") or attr_of_kind(
        node, "use_node_name_sharing", "bool"
    )
    return signature.is_stateful and not is_named
