"""Lets a variable's value travel where its handle did, and turns its reads into ordinary ops."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.ir.attribute_kinds import attr_of_kind
from tfg_dialect.ir.attributes import FuncAttr, ShapeAttr
from tfg_dialect.ir.node import FULL_TYPE, NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.signatures import ArgSpec, Slot
from tfg_dialect.ir.traits import ReferenceTwin
from tfg_dialect.ir.types import dtype_of, element_type, tensor_type
from tfg_dialect.ir.uses import users
from tfg_dialect.semantics.analysis.handle_flows import Callee, HandleFlows
from tfg_dialect.transforms.rewriting.functions.associated import (
    associated_functions,
    rewrite_associated_function,
)
from tfg_dialect.transforms.rewriting.functions.function_copies import FunctionCopies
from tfg_dialect.xdsl_internals import set_type

__all__ = ["HandlesToValues"]

_ABOUT_HANDLES = ("_output_shapes", "_handle_dtypes", "_handle_shapes", FULL_TYPE)
_ABOUT_HANDLE_PARAMETERS = (
    "tfg.handle_data",
    "tfg.experimental_full_type",
    "tf._output_shapes",
    "tfg.extras",
)


class _Job(NamedTuple):
    function: FuncOp
    arguments: Mapping[int, DType]


class HandlesToValues:
    """A function that gets a value in place of a handle is copied, since other callers may pass handles."""

    def __init__(self, module: ModuleOp, flows: HandleFlows) -> None:
        self._flows, self._copies = flows, FunctionCopies(module, "_frozen_")
        self._jobs: list[_Job] = []

    def convert(
        self, body: Body, values: Mapping[SSAValue, DType], among: set[Operation] | None = None
    ) -> None:
        """`values` were handles or references, all that one `Flow` or more found in the body."""
        touched = {user: None for value in values for user in users(value) if among is None or user in among}
        for value, dtype in values.items():
            set_type(value, tensor_type(dtype))
        for node in touched:
            if isinstance(node, NodeOp):
                self._convert_node(node, values, body)

    def finish(self) -> None:
        """Converts the copies that were asked for, and those that they ask for in turn."""
        for function, arguments in self._jobs:
            values: dict[SSAValue, DType] = {}
            results: dict[int, DType] = {}
            for index, dtype in arguments.items():
                flow = self._flows.of(function.block.args[2 * index])
                values |= dict.fromkeys(flow.values, dtype)
                results |= dict.fromkeys(flow.returned, dtype)
            self.convert(Body(function), values)
            _retype_signature(function, arguments, results)

    def _convert_node(self, node: NodeOp, values: Mapping[SSAValue, DType], body: Body) -> None:
        callees = self._flows.callees(node)
        if (reader := _plain_reader(node, body)) is not None:
            body.replace(node, reader)
            return
        signature, layout = node.signature, node.layout
        inputs = {index: values[value] for index, value in enumerate(node.inputs) if value in values}
        outputs = {value.index: values[value] for value in node.outputs if value in values}
        if signature is None or not (callees or outputs):  # It read a reference, and now gets the value.
            return
        _retype_attributes(node, signature.inputs, layout.inputs or (), inputs)
        _retype_attributes(node, signature.outputs, layout.outputs or (), outputs)
        for key in _ABOUT_HANDLES if outputs else ():
            node.attributes.pop(key, None)
        _forget_shapes(node.attributes, "output_shapes", outputs)
        if read_only := attr_of_kind(node, "_read_only_resource_inputs", "list(int)"):
            node.set_attr("_read_only_resource_inputs", [index for index in read_only if index not in inputs])
        for callee in callees or ():
            node = self._call_copy(node, callee, inputs, body)
        if (twin := node.get_trait(ReferenceTwin)) is not None:
            attributes = node.explicit_attributes
            plain = body.add(twin.plain, node.inputs, attributes, before=node)
            body.replace(node, plain)

    def _call_copy(self, node: NodeOp, callee: Callee, inputs: Mapping[int, DType], body: Body) -> NodeOp:
        arguments = {index - callee.first_input: dtype for index, dtype in inputs.items()}
        copy = self._copies.edited(
            FuncAttr.of(callee.function.sym_name),
            callee.function,
            frozenset(arguments.items()),
            lambda function: self._jobs.append(_Job(function, arguments)),
        )
        place = callee.key, callee.position
        old = next(
            found for found in associated_functions(node) if (found.attribute_name, found.position) == place
        )
        return rewrite_associated_function(body, node, old, copy.callee)


def _plain_reader(node: NodeOp, body: Body) -> NodeOp | None:
    """The op that does with a value what `node` does with a handle."""
    inputs = node.inputs
    match node.op_type:
        case "ReadVariableOp":
            return body.add("Identity", inputs, before=node)
        case "_ReadVariablesOp":
            return _read_each(node, body)
        case "ResourceGatherNd":
            return body.add("GatherNd", inputs, {"Tindices": node.attr("Tindices")}, before=node)
        case "VariableShape":
            return body.add("Shape", inputs, {"out_type": node.attr("out_type")}, before=node)
        case "ResourceGather":
            batch_dims, ready = node.attr("batch_dims"), [body.control_of(inputs[0])]
            axis = body.constant(batch_dims, name=f"{node.node_name}/axis", controls=ready, before=node)
            attributes = {"batch_dims": batch_dims} if batch_dims else {}
            return body.add(
                "GatherV2", [*inputs, axis], attributes | {"Tindices": node.attr("Tindices")}, before=node
            )
        case "VarIsInitializedOp" | "IsVariableInitialized":
            return body.constant(True, controls=[body.control_of(inputs[0])], before=node)
        case "DisableCopyOnRead":
            return body.add("NoOp", controls=[body.control_of(inputs[0])], before=node)
        case _:
            return None


def _read_each(node: NodeOp, body: Body) -> NodeOp:
    """Some of the handles may be of variables that stay."""
    reads = [
        body.add("ReadVariableOp", [value], {"dtype": dtype}, controls=node.control_inputs, before=node)
        if dtype_of(value) == DType.RESOURCE
        else value
        for value, dtype in zip(node.inputs, node.attr("dtypes"), strict=True)
    ]
    return body.add("IdentityN", [reads], before=node)


def _retype_attributes(
    node: NodeOp, specs: Iterable[ArgSpec], slots: tuple[Slot, ...], dtypes: Mapping[int, DType]
) -> None:
    for spec in specs:
        changed = {slots[i].position: dtype for i, dtype in dtypes.items() if slots[i].name == spec.name}
        if changed and spec.type_attr:
            node.attributes[spec.type_attr] = element_type(next(iter(changed.values())))
        elif changed and spec.type_list_attr:
            listed = enumerate(node.attr(spec.type_list_attr))
            node.attributes[spec.type_list_attr] = to_attribute(
                [changed.get(i, dtype) for i, dtype in listed]
            )


def _forget_shapes(attributes: dict[str, Attribute], key: str, indices: Mapping[int, DType]) -> None:
    """A handle was a scalar, but the value need not be."""
    if isinstance(shapes := attributes.get(key), ArrayAttr):
        attributes[key] = ArrayAttr(
            ShapeAttr(None) if i in indices else shape for i, shape in enumerate(shapes)
        )


def _retype_signature(function: FuncOp, arguments: Mapping[int, DType], results: Mapping[int, DType]) -> None:
    def retyped(parameters: list[Parameter], dtypes: Mapping[int, DType]) -> list[Parameter]:
        for index, dtype in dtypes.items():
            kept = {
                k: a for k, a in parameters[index].attributes.items() if k not in _ABOUT_HANDLE_PARAMETERS
            }
            parameters[index] = Parameter(tensor_type(dtype), kept)
        return parameters

    function.set_parameters(retyped(function.arguments, arguments), retyped(function.returns, results))
    function.resource_ids = {i: id_ for i, id_ in function.resource_ids.items() if i not in arguments}
    _forget_shapes(function.attributes, "tf._input_shapes", arguments)
