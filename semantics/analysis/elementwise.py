"""Whether a function of scalars may be called on whole tensors instead."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, DoesNothing, Elementwise, Forwards
from tfg_dialect.semantics.analysis.calls import resolve_call, resolve_reference

__all__ = ["is_elementwise"]


def is_elementwise(module: ModuleOp, reference: Attribute) -> bool:
    """Whether each element of the named function's results depends only on that element of its arguments."""
    if (call := resolve_reference(module, reference)) is None:
        return False
    functions = reachable([call.function], _callees)
    return all(resolve_call(node) or _is_elementwise(node) for f in functions for node in f.nodes)


def _callees(function: FuncOp) -> list[FuncOp]:
    return [call.function for call in map(resolve_call, function.nodes) if call]


def _is_elementwise(node: NodeOp) -> bool:
    if node.has_trait(Constant):
        value = node.attributes.get("value")
        return isinstance(value, TensorAttr) and value.shape == ()
    return any(map(node.has_trait, (Elementwise, Forwards, DoesNothing)))
