"""Gives values to the variables and tables of a TF1 graph, which has no loader to do that."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tfg_dialect.ir import traits
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import followers, predecessors, producer
from tfg_dialect.model.interface import EntryPoint, Role, user_entry
from tfg_dialect.semantics.running.comparison import is_inexact
from tfg_dialect.semantics.running.interpreter import Interpreter
from tfg_dialect.semantics.running.open_inputs import can_be_made

__all__ = ["initialize_the_rest"]


def initialize_the_rest(interpreter: Interpreter, entries: Sequence[EntryPoint], seed: int) -> None:
    """For what the entry points need, and neither the checkpoint nor the model's init op provides.

    A variable that has no initializer either gets random numbers.
    """
    graph = interpreter.graph
    own = [entry for entry in graph.interface.entries if entry.role == Role.INITIALIZER]
    run_by_loader = reachable([graph.node(name) for entry in own for name in entry.roots], predecessors)
    initializers = _find_initializers(graph.nodes)

    def needs(op: Operation) -> list[Operation]:
        return [*predecessors(op), *filter(None, [initializers.get(op)])]

    needed = reachable([graph.node(name) for entry in entries for name in entry.roots], needs)
    holders = [n for n in graph.nodes if n in needed and initializers.get(n) not in run_by_loader]
    variables = interpreter.variables_of([node for node in holders if node.has_trait(traits.Variable)])
    fresh = {node for node, variable in variables.items() if variable.value is None}
    pending = [
        initializers[node]
        for node in holders
        if node in initializers and (node not in variables or variables[node].value is None)
    ]
    interpreter.state.generator = generator = np.random.default_rng(seed)
    # An initializer may read another variable, and so succeed only once that one has its value.
    while pending:
        failures = interpreter.attempt(user_entry((), (), [node.node_name for node in pending]), {}).failures
        if len(failures) == len(pending):
            break
        pending = [node for node in pending if f"^{node.node_name}" in failures]
    interpreter.state.generator = None
    for node, variable in variables.items():
        if variable.value is None:
            variable.value = _made_up(node, generator)
        elif node in fresh and _is_neutral(variable.value):
            variable.value = np.asarray(
                variable.value + generator.uniform(0.1, 0.5, variable.value.shape)
            ).astype(variable.value.dtype)


def _find_initializers(nodes: Sequence[NodeOp]) -> dict[Any, NodeOp]:
    """For a variable or a table, the node that fills it without any input or checkpoint."""
    outside = [
        node for node in nodes if node.has_trait(traits.Placeholder) or node.has_trait(traits.Restores)
    ]
    needs_input = reachable(outside, followers)
    found: dict[Any, NodeOp] = {}
    for node in nodes:
        holder = producer(node.inputs[0]) if node.inputs and node not in needs_input else None
        if holder is None:
            continue
        assigns = holder.has_trait(traits.Variable) and node.has_trait(traits.AssignsVariable)
        if assigns or (holder.has_trait(traits.ImmutableTable) and not node.outputs):
            # TensorFlow puts a variable's initializer in the variable's own scope.
            is_own = node.node_name.rpartition("/")[0] == holder.node_name
            if holder not in found or (is_own and not found[holder].node_name.startswith(holder.node_name)):
                found[holder] = node
    return found


def _is_neutral(value: Any) -> bool:
    """A bias of zeros or a scale of ones would hide a mistake that a trained one shows."""
    if not isinstance(value, np.ndarray) or not is_inexact(value):
        return False
    return not value.any() or bool((value == 1).all())


def _made_up(node: NodeOp, generator: np.random.Generator) -> Any:
    """Weights keep the scale of their inputs, and a vector is positive, as a variance must be."""
    shape, dtype = declared_shape(node), attr_of_kind(node, "dtype", "type")
    if shape is None or None in shape or not can_be_made(shape) or dtype is None or not dtype.is_numeric:
        return None
    if len(shape) < 2:
        return np.asarray(generator.uniform(0.5, 1.5, shape)).astype(dtype.numpy)
    return (generator.standard_normal(shape) / math.sqrt(math.prod(shape[:-1]) or 1)).astype(dtype.numpy)
