"""Finding the bodies that hold calls, and pointing a call at another function."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.library import gradients_of, registered_gradients_of
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import FULL_TYPE, NAME, NodeOp, attribute_key, node_class
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.python_values import to_attribute, to_python
from tfg_dialect.ir.traits import PartitionedCall
from tfg_dialect.ir.types import CONTROL, dtype_of
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import Call, CallGraph, referenced_names

__all__ = ["annotations_among", "check_call", "live_bodies", "retarget"]

_READ_ONLY_INPUTS = "_read_only_resource_inputs"
_OUTPUT_SHAPES = "_output_shapes"


def live_bodies(module: ModuleOp, calls: CallGraph) -> Iterator[BodyOp]:
    """The graph and the concrete functions, callers first, each looked at after the one before was edited.

    A function that has lost its last caller by then is left out: expanding every link of a chain of
    calls would be quadratic.
    """
    functions, graph = functions_of(module), find_graph(module)
    called = {name for node in (graph.nodes if graph else ()) for name in referenced_names(node)}
    always = {*stated_interface(module).functions, *calls.recursive()}
    always |= {gradient for _, gradient in [*gradients_of(module), *registered_gradients_of(module)]}
    pending: deque[BodyOp] = deque([graph] if graph else [])
    pending += (
        function
        for name, function in functions.items()
        if name in always
        or "tf.api_implements" in function.attributes
        or not (name in called or calls.callers[name])
    )
    seen = set(pending)
    while pending:
        body = pending.popleft()
        if not body.is_generic:
            yield body
        names = [name for node in body.nodes for name in referenced_names(node)]
        for name in [*names, body.gradient if isinstance(body, FuncOp) else None]:
            if name in functions and functions[name] not in seen:
                seen.add(functions[name])
                pending.append(functions[name])


def check_call(node: NodeOp, function: FuncOp, operands: Sequence[SSAValue]) -> None:
    """Raises a `TfgError` unless the concrete `function` takes `operands` and gives the node's outputs."""
    if node.is_bundled or node.layout.outputs is None or is_malformed(node):
        raise TfgError("it does not match its signature")
    signature = function.signature
    for what, specs, values in [
        ("argument", signature.inputs, operands),
        ("result", signature.outputs, node.outputs),
    ]:
        if len(specs) != len(values):
            raise TfgError(f"{function.describe()} has {len(specs)} {what}s, not {len(values)}")
        for spec, value in zip(specs, values, strict=True):
            if spec.dtype is None or spec.is_ref or spec.dtype.is_ref:
                raise TfgError(f"{what} '{spec.name}' of {function.describe()} is a reference or has no type")
            if (given := dtype_of(value)) is not None and given.base != spec.dtype:
                raise TfgError(f"{what} '{spec.name}' of {function.describe()} is {spec.dtype}, not {given}")


def retarget(
    body: Body, node: NodeOp, call: Call, function: FuncOp, inputs: Sequence[int], outputs: Sequence[int]
) -> NodeOp:
    """Replaces a call with one of the concrete `function`, which has only the listed inputs and outputs."""
    attributes = {key: value for key, value in node.attributes.items() if key != NAME}
    if node.has_trait(PartitionedCall):
        op_type, signature = node.op_type, function.signature
        attributes["f"] = FuncAttr.of(function.sym_name, annotations_among(call.attributes))
        attributes["Tin"] = to_attribute([spec.dtype for spec in signature.inputs])
        attributes["Tout"] = to_attribute([spec.dtype for spec in signature.outputs])
    else:
        op_type = function.sym_name
        for name in call.attributes.keys() - annotations_among(call.attributes).keys():
            del attributes[attribute_key(name)]
    if len(outputs) != len(node.outputs):
        attributes.pop(FULL_TYPE, None)
        shapes = attributes.pop(_OUTPUT_SHAPES, None)
        if isinstance(shapes, ArrayAttr) and len(shapes) == len(node.outputs):
            attributes[_OUTPUT_SHAPES] = ArrayAttr(shapes.data[index] for index in outputs)
    if isinstance(listed := attributes.get(_READ_ONLY_INPUTS), ArrayAttr):
        read_only = {index for index in to_python(listed) if isinstance(index, int)}
        attributes[_READ_ONLY_INPUTS] = to_attribute(
            [new for new, old in enumerate(inputs) if old in read_only]
        )
    old_inputs, old_outputs = node.inputs, node.outputs
    new = node_class(op_type)([*(old_outputs[index].type for index in outputs), CONTROL], attributes)
    new.connect([old_inputs[index] for index in inputs])
    if node.node_name:
        new.node_name = body.fresh_name(node.node_name)
    body.insert(new, node)
    for index, output in zip(outputs, new.outputs, strict=True):
        body.redirect(old_outputs[index], output)
    return body.replace(node, new)


def annotations_among(attributes: Mapping[str, Attribute]) -> dict[str, Attribute]:
    return {name: value for name, value in attributes.items() if name.startswith("_")}
