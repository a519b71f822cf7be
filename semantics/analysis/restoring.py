"""Reads a graph's restore ops, to learn which tensor of a checkpoint each variable gets."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attributes import string_attr, text_of
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import forward_predecessors, post_order, reachable, topological_order
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import AssignsVariable, Constant, Copy, Restores, Variable
from tfg_dialect.ir.uses import users
from tfg_dialect.semantics.analysis.calls import CallGraph, resolve_call
from tfg_dialect.semantics.analysis.handle_flows import variable_identity

__all__ = ["Saved", "assignments", "restore_ops"]

_MAX_CALLS = 100_000


class Saved(NamedTuple):
    """A tensor of a checkpoint, or a slice of one."""

    key: str
    shape_and_slice: str = ""
    reshaped: tuple[int, ...] | None = None


_Known = NodeOp | Saved | TensorAttr
"""A variable's handle, a tensor of the checkpoint, or a constant."""
_Assignment = tuple[Hashable, Saved | None]


def restore_ops(graph: Body) -> list[NodeOp]:
    """The nodes of a graph that assign from a checkpoint, or call a function that reads one."""
    functions, nodes = functions_of(graph.module), graph.nodes
    readers = [name for name, f in functions.items() if any(node.has_trait(Restores) for node in f.nodes)]
    reading = reachable(readers, CallGraph(graph.module).callers.__getitem__) if readers else set[str]()

    def onward(op: Operation) -> list[Operation]:
        is_passing = isinstance(op, NodeOp) and not op.has_trait(AssignsVariable)
        return [user for value in op.results[:-1] for user in users(value)] if is_passing else []

    restored = reachable(list[Operation](node for node in nodes if node.has_trait(Restores)), onward)
    return [
        node
        for node in nodes
        if (node in restored and node.has_trait(AssignsVariable))
        or (reading and (call := resolve_call(node)) and call.function.sym_name in reading)
    ]


def assignments(roots: Iterable[Operation]) -> list[_Assignment]:
    """The identity of each variable that running `roots` assigns, with its value, or None if that is computed."""
    found: list[_Assignment] = []
    pending = [(post_order(list(roots), forward_predecessors), dict[SSAValue, _Known]())]
    for ops, known in pending:
        for node in ops:
            entered = _step(node, known, found) if isinstance(node, NodeOp) else None
            if entered and len(pending) < _MAX_CALLS:
                pending.append((topological_order(entered[0].block), entered[1]))
    return found


def _step(
    node: NodeOp, known: dict[SSAValue, _Known], found: list[_Assignment]
) -> tuple[FuncOp, dict[SSAValue, _Known]] | None:
    """Notes what the node gives or assigns. For a call, returns the function and its known arguments."""
    inputs = [known.get(value) for value in node.inputs]
    outputs: list[_Known | None] = []
    if node.has_trait(Variable):
        outputs = [node]
    elif node.has_trait(Constant) and isinstance(tensor := node.attributes.get("value"), TensorAttr):
        outputs = [tensor]
    elif node.has_trait(Copy):
        outputs = inputs
    elif node.op_type == "Reshape" and len(inputs) == 2:
        if isinstance(inputs[0], Saved) and isinstance(sizes := inputs[1], TensorAttr):
            outputs = [inputs[0]._replace(reshaped=tuple(sizes.numpy().ravel().tolist()))]
    elif node.has_trait(Restores):
        columns = [
            t.numpy().ravel()
            for t in inputs[1:]
            if isinstance(t, TensorAttr) and t.dtype == DType.STRING and t.size == len(node.outputs)
        ]
        if columns and len(columns) == len(inputs) - 1:
            texts = ([text_of(string_attr(s)) for s in row] for row in zip(*columns, strict=True))
            outputs = [Saved(key, "".join(optional_slice)) for key, *optional_slice in texts]
    elif node.has_trait(AssignsVariable) and len(inputs) == 2:
        if isinstance(inputs[0], NodeOp):
            saved = inputs[1] if isinstance(inputs[1], Saved) else None
            found.append((variable_identity(inputs[0]), saved))
    elif (call := resolve_call(node)) is not None and not call.function.is_generic:
        arguments = zip(call.function.argument_values, inputs, strict=False)
        return call.function, {argument: given for argument, given in arguments if given is not None}
    known.update(
        (value, given) for value, given in zip(node.outputs, outputs, strict=False) if given is not None
    )
    return None
