"""Makes a signature for a function of a TF2 model's objects, as `tf.saved_model.save` would have."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_protos import decode_shape
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import function_named, graph_of
from tfg_dialect.ir.names import NameScope, valid_node_name
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import Parameter
from tfg_dialect.ir.traits import AssignsVariable
from tfg_dialect.ir.types import Shape, dtype_of
from tfg_dialect.ir.uses import users
from tfg_dialect.model.interface import EntryPoint, Port, Role
from tfg_dialect.model.object_graph import captured_values, object_functions
from tfg_dialect.model.parts import Model, model_of, set_model
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.semantics.analysis.saved_values import SavedValues

__all__ = ["add_function_signature"]


def add_function_signature(module: ModuleOp, path: str) -> EntryPoint:
    """Adds placeholders and a call to the graph, and returns their entry point."""
    model, body = model_of(module), Body(graph_of(module))
    assert model is not None
    objects = model.meta_graph.object_graph_def
    function = function_named(module, object_functions(objects)[path])
    saved = objects.concrete_functions[function.sym_name]
    arguments = function.arguments[: max(len(function.arguments) - len(saved.bound_inputs), 0)]
    input_specs = [(key or name, shape) for key, name, shape in _specs(saved.canonicalized_input_signature)]
    inputs = _described(arguments, input_specs, [p.name for p in arguments])
    # Tracing makes up the names of the results' specs, such as "unknown".
    output_specs = [(key, shape) for key, _, shape in _specs(saved.output_signature)]
    outputs = _described(
        function.returns, output_specs, [f"output_{n}" for n in range(len(function.returns))]
    )
    if any(dtype in (None, DType.RESOURCE) for _, dtype, _ in inputs):
        raise TfgError("it takes a variable or another resource, which cannot be fed")
    captures = _captures(model, body, saved.bound_inputs)

    stem = valid_node_name(path)
    placeholders = [
        body.add("Placeholder", (), {"dtype": dtype, "shape": shape}, name=valid_node_name(f"{stem}_{key}"))
        for key, dtype, shape in inputs
    ]
    attributes = {"f": FuncAttr.of(function.sym_name), "Tout": [dtype for _, dtype, _ in outputs]}
    call = body.add("StatefulPartitionedCall", [[*placeholders, *captures]], attributes, name=f"{stem}_call")
    return EntryPoint(
        path,
        Role.SIGNATURE,
        tuple(Port(TensorId(node.node_name), *port) for node, port in zip(placeholders, inputs, strict=True)),
        tuple(Port(TensorId(call.node_name, index), *port) for index, port in enumerate(outputs)),
        () if outputs else (call.node_name,),
    )


def _described(
    parameters: list[Parameter], specs: list[tuple[str, Shape]], default_keys: list[str]
) -> list[tuple[str, DType | None, Shape]]:
    """The key, type and shape of each tensor. Those of a composite tensor have only the default keys."""
    keys = NameScope()
    if len(specs) != len(parameters):
        specs = [("", None)] * len(parameters)
    return [
        (keys.fresh(key or default), dtype_of(parameter.type), shape)
        for parameter, (key, shape), default in zip(parameters, specs, default_keys, strict=True)
    ]


def _specs(structure: Proto) -> list[tuple[str, str, Shape]]:
    """Each tensor's key in its dictionary, its spec's name and its shape, in the order of `tf.nest.flatten`."""
    specs, pending = list[tuple[str, str, Shape]](), [("", structure)]
    while pending:
        key, value = pending.pop()
        kind = value.WhichOneof("kind")
        if kind in ("tensor_spec_value", "bounded_tensor_spec_value"):
            spec = getattr(value, kind)
            specs.append((key, spec.name, decode_shape(spec.shape).shape))
        elif kind == "dict_value":
            pending += sorted(value.dict_value.fields.items(), reverse=True)
        elif kind == "named_tuple_value":
            pending += [(pair.key, pair.value) for pair in reversed(value.named_tuple_value.values)]
        elif kind in ("list_value", "tuple_value"):
            pending += [(key, item) for item in reversed(getattr(value, kind).values)]
    return specs


def _captures(model: Model, body: Body, numbers: list[int]) -> list[SSAValue | NodeOp]:
    objects = model.meta_graph.object_graph_def
    found: dict[int, SSAValue | NodeOp] = {**captured_values(objects, body.nodes)}
    if model.checkpoint is not None:
        found |= SavedValues(model, body).restored_objects()
    missing = dict.fromkeys(number for number in numbers if number not in found)
    for number in missing:
        kind = objects.nodes[number].WhichOneof("kind") if number in range(len(objects.nodes)) else None
        if kind == "constant":
            found[number] = body.node(objects.nodes[number].constant.operation)
        elif kind == "asset" and (path := _asset_path(model, body, objects.nodes[number].asset)):
            found[number] = path
        elif kind != "variable":
            raise TfgError(
                f"it uses an object of kind '{kind}' that the graph does not hold; "
                "save the model again with this function as a signature"
            )
    added: dict[str, int] = {}
    for number in [number for number in missing if number not in found]:
        saved = objects.nodes[number].variable
        attributes = {"dtype": DType(saved.dtype), "shape": decode_shape(saved.shape).shape}
        variable = found[number] = body.add("VarHandleOp", (), attributes, name=valid_node_name(saved.name))
        variable.set_attr("shared_name", variable.node_name)
        added[variable.node_name] = number
    if added:
        set_model(body.module, replace(model, objects={**model.objects, **added}))
    return [found[number] for number in numbers]


def _asset_path(model: Model, body: Body, asset: Proto) -> NodeOp | None:
    """A loader feeds the path once, to an initializer that puts it into a variable."""
    for file in model.meta_graph.asset_file_def[asset.asset_file_def_index :][:1]:
        for user in users(body.value(file.tensor_info.name)):
            if isinstance(user, NodeOp) and user.has_trait(AssignsVariable):
                return body.add("ReadVariableOp", user.inputs[:1], {"dtype": DType.STRING}, name="asset_path")
    return None
