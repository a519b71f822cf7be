"""Which functions run on a CPU only if XLA compiles them."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.traits import NeedsCompilation
from tfg_dialect.semantics.analysis.calls import CallGraph
from tfg_dialect.semantics.ops.core.computing import cpu_refuses

__all__ = ["nodes_needing_xla"]


def nodes_needing_xla(module: ModuleOp, calls: CallGraph) -> dict[str, NodeOp]:
    """By the name of each such function, a node that is the reason. It may be in a function that this one calls."""
    found = {name: node for name, function in functions_of(module).items() if (node := _first_in(function))}
    pending = list(found)
    while pending:
        callee = pending.pop()
        for caller in calls.callers.get(callee, ()):
            if caller not in found:
                found[caller] = found[callee]
                pending.append(caller)
    return found


def _first_in(function: FuncOp) -> NodeOp | None:
    for node in function.nodes:
        # The attributes of a generic function are not known yet.
        is_refused = not function.is_generic and cpu_refuses(node.op_type, node.attrs)
        if is_refused or node.has_trait(NeedsCompilation):
            return node
    return None
