"""Guesses the inputs and outputs of a graph that does not state them, such as one that was saved in training."""

from __future__ import annotations

import re
from collections.abc import Sequence

from xdsl.ir import Operation, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import forward_predecessors, post_order, reachable
from tfg_dialect.ir.traits import (
    Feedable,
    MeasuresShape,
    Merge,
    NextIteration,
    OptionalInput,
    ReadsInputPipeline,
    Restores,
    SharesBuffer,
    Variable,
    WritesVariable,
)
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import predecessors, producer, users
from tfg_dialect.model.input_pipelines import pipeline_values

__all__ = ["flags", "likely_inputs", "likely_outputs"]

_GRADIENT_SCOPE = re.compile(r"(^|/)(gradients(_\d+)?|gradient_tape)/")
_MAX_TRACKED_INPUTS = 256


def flags(nodes: Sequence[NodeOp]) -> list[NodeOp]:
    """The placeholders that switch training on or off: boolean scalars, and scalar numbers that have a default."""
    return [node for node in nodes if node.has_trait(Feedable) and _is_flag(node)]


def _is_flag(node: NodeOp) -> bool:
    dtype, shape = attr_of_kind(node, "dtype", "type"), declared_shape(node)
    if dtype is DType.BOOL or "learning_phase" in node.node_name:  # Early Keras made it a uint8.
        return not shape
    return node.has_trait(OptionalInput) and shape == () and dtype is not DType.STRING


def likely_inputs(nodes: Sequence[NodeOp]) -> list[TensorId]:
    """Placeholders other than flags and a saver's file name, and what an iterator or a queue gives."""
    return [TensorId(node.node_name, value.index) for value, node in _inputs(nodes).items()]


def _inputs(nodes: Sequence[NodeOp]) -> dict[OpResult, NodeOp]:
    restoring: list[Operation] = [node for node in nodes if node.has_trait(Restores)]
    others = reachable(restoring, predecessors) | set(flags(nodes))
    return {
        value: node
        for node in nodes
        if node not in others and node.node_name != "saver_filename"
        for value in (node.outputs if node.has_trait(Feedable) else pipeline_values([node]))
    }


def likely_outputs(nodes: Sequence[NodeOp]) -> list[TensorId]:
    """The last tensors of the forward pass, and before them those that a loss compares with labels.

    The forward pass is what depends on an input, and on no gradient or summary. It ends at an update.
    """
    found = _inputs(nodes)
    inputs = [value for value, node in found.items() if declared_shape(node) != ()] or found
    bits: dict[SSAValue, int] = {value: 1 << n % _MAX_TRACKED_INPUTS for n, value in enumerate(inputs)}
    needs: dict[Operation | None, int] = {}
    """For each node of the forward pass, a bit for each input that its value depends on."""
    weighted, training = set[Operation | None](), set[Operation | None]()
    for node in post_order(list[Operation](nodes), forward_predecessors):
        if not isinstance(node, NodeOp):
            continue
        sources = [*map(producer, node.inputs)]
        if _serves_training(node) or not training.isdisjoint(sources):
            training.add(node)
        elif not any(map(node.has_trait, (MeasuresShape, ReadsInputPipeline, WritesVariable))):
            if node.has_trait(Variable) or not weighted.isdisjoint(sources):
                weighted.add(node)
            for value, source in zip(node.inputs, sources, strict=True):
                if bit := bits.get(value) or needs.get(source):
                    needs[node] = needs.get(node, 0) | bit

    forward = [node for node in nodes if node in needs and node.outputs and not node.has_trait(NextIteration)]
    compared, last = list[NodeOp](), list[NodeOp]()
    for node in [node for node in forward if node in weighted] or forward:
        readers = [user for value in node.outputs for user in users(value) if user in needs]
        if _is_loose_end(node):
            continue
        if not readers:
            last.append(node)
        elif node in weighted and all(needs[reader] != needs[node] for reader in readers):
            compared.append(_before_reshaping(node, readers[0]))
    return [TensorId(node.node_name) for node in dict.fromkeys([*compared, *last])]


def _serves_training(node: NodeOp) -> bool:
    if _GRADIENT_SCOPE.search(node.node_name):
        return True
    signature = node.signature
    return signature is not None and any(output.name == "summary" for output in signature.outputs)


def _is_loose_end(node: NodeOp) -> bool:
    """A TF1 loop or branch leaves outputs unused, such as its counter. Other values only serve an update."""
    readers = [user for value in node.outputs for user in users(value)]
    if readers and all(reader.has_trait(WritesVariable) for reader in readers):
        return True
    is_routing = node.has_trait(SharesBuffer) and len(node.outputs) > 1 and not node.has_trait(Merge)
    return is_routing or all(dtype_of(value) in (DType.RESOURCE, DType.VARIANT) for value in node.outputs)


def _before_reshaping(node: NodeOp, reader: Operation) -> NodeOp:
    """A loss may first reshape the logits, within its own name scope."""
    scope = reader.node_name.rpartition("/")[0] if isinstance(reader, NodeOp) else ""
    source = producer(node.inputs[0]) if node.inputs and node.has_trait(SharesBuffer) else None
    return source if source and scope and node.node_name.startswith(f"{scope}/") else node
