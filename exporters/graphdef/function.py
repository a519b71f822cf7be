"""Exports functions as FunctionDefs."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, within
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.exporters.graphdef.nodes import NodeExporter
from tfg_dialect.ir.attribute_protos import encode_attr, encode_full_type, encode_shape
from tfg_dialect.ir.attributes import FullTypeAttr, ShapeAttr, text_of
from tfg_dialect.ir.edges import FunctionEdge
from tfg_dialect.ir.embedding import extract
from tfg_dialect.ir.foreign import refuse_foreign_ops
from tfg_dialect.ir.library import CONSOLIDATED, EXTRAS, HAS_ARG_ATTRS, UNDECLARED, WHOLE_LISTS
from tfg_dialect.ir.lookup import module_of
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.signatures import ArgSpec, Signature
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.proto.schemas import FunctionDef, Proto, adopt

__all__ = ["add_to_library", "export_function", "to_function_def"]


def to_function_def(function: FuncOp) -> Proto:
    """The FunctionDef of `function`."""
    refuse_foreign_ops(function)
    function_def = FunctionDef()
    export_function(function, function_def, NodeExporter(), EdgeNames(function))
    return function_def


def add_to_library(function: FuncOp, library: Proto) -> None:
    """Adds a function and its gradient to a FunctionDefLibrary, or replaces those of the same name.

    The function may call the library's functions by name. On an error the library is unchanged.
    """
    refuse_foreign_ops(function)
    callees = {
        other.signature.name: Signature.from_op_def(adopt(other.signature)) for other in library.function
    }
    exported, name = FunctionDef(), function.sym_name
    export_function(function, exported, NodeExporter(), EdgeNames(function, callees))
    slot = next((other for other in library.function if other.signature.name == name), None)
    (library.function.add() if slot is None else slot).ParseFromString(exported.SerializeToString())
    if function.gradient is not None:
        pair = next((pair for pair in library.gradient if pair.function_name == name), None)
        (library.gradient.add(function_name=name) if pair is None else pair).gradient_func = function.gradient


def export_function(function: FuncOp, function_def: Proto, exporter: NodeExporter, names: EdgeNames) -> None:
    with within(function.describe()):
        if (module := module_of(function)) is not None and CONSOLIDATED in module.attributes:
            raise TfgError(
                "its attributes are consolidated; export the whole module, or run tfg-prepare-attrs-export"
            )
        function_def.MergeFrom(extract(function.attributes.get(EXTRAS), FunctionDef))
        _export_signature(function, function_def)
        function_def.resource_arg_unique_id.update(function.resource_ids)
        exporter.export_body(function, names, function_def.node_def)
        _export_returns(function, function_def, names)
        if isinstance(whole_lists := function.attributes.get(WHOLE_LISTS), DictionaryAttr):
            _respell_whole_lists(function, function_def, whole_lists.data)


def _export_prefixed(attributes: Mapping[str, Attribute], values: Proto) -> None:
    for key, attribute in attributes.items():
        if key.startswith("tf."):
            with within(f"attribute '{key}'"):
                encode_attr(attribute, values[key[3:]])


def _export_signature(function: FuncOp, function_def: Proto) -> None:
    signature, specs = function_def.signature, function.signature
    signature.name, signature.is_stateful = function.sym_name, function.is_stateful
    signature.description = text_of(function.properties.get("description"))
    _export_prefixed(function.attributes, function_def.attr)
    for index, argument in enumerate(function.arguments):
        with within(f"argument {index}"):
            _export_parameter(argument, specs.inputs[index], signature.input_arg.add())
            if any(key.startswith("tf.") or key == HAS_ARG_ATTRS for key in argument.attributes):
                _export_prefixed(argument.attributes, function_def.arg_attr[index].attr)
    for index, result in enumerate(function.returns):
        with within(f"result {index}"):
            _export_parameter(result, specs.outputs[index], signature.output_arg.add())
    declarations = function.attributes.get("tfg.func_attrs")
    for name, spec in specs.attrs.items():
        attr = signature.attr.add(
            name=name, type=spec.kind, has_minimum=spec.minimum is not None, minimum=spec.minimum
        )
        attr.description = text_of(declarations.data[name].data.get("description"))  # pyright: ignore
        for value, field in [(spec.default, attr.default_value), (spec.allowed, attr.allowed_values)]:
            if value is not None:
                encode_attr(value, field)


def _export_parameter(parameter: Parameter, spec: ArgSpec, arg: Proto) -> None:
    attributes = dict(parameter.attributes.items())
    if not spec.name:
        raise TfgError("it has no 'tfg.name'")
    if EXTRAS in attributes:
        arg.MergeFrom(extract(attributes[EXTRAS], type(arg)))
    arg.name, arg.type, arg.is_ref = spec.name, spec.dtype or DType.INVALID, spec.is_ref
    if spec.type_attr or spec.is_list:
        arg.type_attr, arg.number_attr = spec.type_attr, spec.number_attr
        arg.type_list_attr = spec.type_list_attr
    if "tfg.description" in attributes:
        arg.description = text_of(attributes["tfg.description"])
    if type(full_type := attributes.get("tfg.experimental_full_type")) is FullTypeAttr:
        encode_full_type(full_type.data, arg.experimental_full_type)
    if (held := attributes.get("tfg.handle_data")) is None:
        return
    if not isinstance(held, ArrayAttr) or any(dtype_of(type_) is None for type_ in held):
        raise TfgError("'tfg.handle_data' must be a list of tensor types")
    for type_ in held:
        encode_shape(ShapeAttr.of(shape_of(type_)), arg.handle_data.add(dtype=dtype_of(type_)).shape)


def _export_returns(function: FuncOp, function_def: Proto, names: EdgeNames) -> None:
    op = function.return_op
    for result, value in zip(function.returns, op.values, strict=True):
        function_def.ret[result.name] = names.edge(value)
    for index, (attributes, control) in enumerate(zip(op.control_attributes, op.controls, strict=True)):
        if "tfg.name" not in attributes:
            raise TfgError(f"control result {index} has no 'tfg.name'")
        name = text_of(attributes["tfg.name"])
        function_def.control_ret[name] = names.edge(control).removeprefix("^")
        if UNDECLARED not in attributes:
            function_def.signature.control_output.append(name)


def _respell_whole_lists(function: FuncOp, function_def: Proto, spellings: Mapping[str, Attribute]) -> None:
    """Where a node still takes all of a list in order, `n:out:0, n:out:1` is `n:out` again."""
    nodes = {node.node_name: node for node in function.nodes}
    for node_def in function_def.node_def:
        listed = spellings.get(node_def.name)
        for whole in map(text_of, listed if isinstance(listed, ArrayAttr) else ()):
            name, output, _ = FunctionEdge.parse(whole)
            count = len(nodes[name].layout.output_indices.get(output, ())) if name in nodes else 0
            parts, inputs = [f"{whole}:{position}" for position in range(count)], list(node_def.input)
            for start in reversed(range(len(inputs)) if parts else ()):
                if inputs[start : start + 1] == parts[:1] and inputs[start : start + count] == parts:
                    inputs[start : start + count] = [whole]
            node_def.input[:] = inputs
