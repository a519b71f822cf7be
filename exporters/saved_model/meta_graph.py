"""Exports a module as a MetaGraphDef, and updates its signatures, saver and collections to match the graph."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.graphdef.graph import fill_graph_def
from tfg_dialect.exporters.saved_model.initializer import move_init_op_to_collection, update_initializer
from tfg_dialect.exporters.saved_model.object_graph import update_object_graph
from tfg_dialect.forms.lifting import LIFTED, lifted_function, lower_function
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.attribute_protos import decode_shape, encode_shape
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.foreign import refuse_foreign_ops
from tfg_dialect.ir.library import SPECIALIZED
from tfg_dialect.ir.module import functions_of, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.ir.traits import Placeholder, Variable
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import DEFAULT_SIGNATURE, EntryPoint, Port, Role
from tfg_dialect.model.loaders import INIT_SIGNATURE, has_init_op, init_collection
from tfg_dialect.model.meta_graph_interface import (
    ASSETS_COLLECTION,
    TRAIN_SIGNATURE,
    model_interface,
    name_fields,
)
from tfg_dialect.model.object_graph import OBJECTS_COLLECTION
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import Proto, SavedModel
from tfg_dialect.proto.weights import Weights

__all__ = ["to_meta_graph", "to_saved_model"]


def to_meta_graph(module: ModuleOp, weights: Weights | None = None) -> Proto:
    return _export(module, weights, is_for_loaders=False)[1]


def to_saved_model(module: ModuleOp, weights: Weights | None = None) -> Proto:
    saved_model, meta_graph = _export(module, weights, is_for_loaders=True)
    for function in meta_graph.graph_def.library.function:
        function.attr.pop(SPECIALIZED, None)  # tf.saved_model.load refuses a function that has it.
    return saved_model


def _export(module: ModuleOp, weights: Weights | None, is_for_loaders: bool) -> tuple[Proto, Proto]:
    """The SavedModel message, and the module's own MetaGraph in it. It may get stand-ins for `weights`."""
    refuse_foreign_ops(module)
    if lifted_function(module) is not None:  # A MetaGraph's names are those of a graph.
        module = module.clone()
        lower_function(functions_of(module)[LIFTED], module)
    model, body = model_of(module), Body(graph_of(module))
    saved_model, index = (model.saved_model, model.index) if model else (SavedModel(), 0)
    if not saved_model.meta_graphs or not saved_model.meta_graphs[index].ByteSize():
        saved_model = SavedModel(
            saved_model_schema_version=1, meta_graphs=[{"meta_info_def": {"tags": ["serve"]}}]
        )
    meta_graph, interface = saved_model.meta_graphs[index], body.interface
    if is_for_loaders and not meta_graph.meta_info_def.tags and not (model and model.folder):
        meta_graph.meta_info_def.tags.append("serve")  # A checkpoint's MetaGraph has none.
    elif is_for_loaders and not has_init_op(meta_graph):
        # A SavedModel that is only rewritten goes on loading as it did.
        is_for_loaders = interface != model_interface(meta_graph, module)
    held_functions = list(meta_graph.graph_def.library.function)
    meta_graph.ClearField("graph_def")
    # Held functions are compared with their originals, which have no stand-ins.
    fill_graph_def(module, meta_graph.graph_def, None if held_functions else weights)
    had_objects = meta_graph.HasField("object_graph_def")
    update_object_graph(meta_graph, body, model.objects if model else {}, held_functions)
    if had_objects and not meta_graph.HasField("object_graph_def"):
        move_init_op_to_collection(meta_graph)
    update_initializer(meta_graph, interface, is_for_loaders)
    before = _signature_inputs(meta_graph)
    _update_signatures(meta_graph, body)
    if meta_graph.HasField("object_graph_def"):
        for name, inputs in _signature_inputs(meta_graph).items():
            if before.get(name) != inputs:
                LOG.warning(
                    "tf.saved_model.load takes its signatures from the object graph, "
                    "so only the other loaders see '%s' with its changed inputs; use tfg-freeze",
                    name,
                )
    _update_saver(meta_graph, body)
    _update_op_list(meta_graph)
    kept = {entry.name for entry in interface.entries if entry.role == Role.COLLECTION}
    kept |= {init_collection(meta_graph), ASSETS_COLLECTION, OBJECTS_COLLECTION}
    for key in set(meta_graph.collection_def) - kept:
        del meta_graph.collection_def[key]
    return saved_model, meta_graph


def _signature_inputs(meta_graph: Proto) -> dict[str, dict[str, str]]:
    """The shape of each input of each signature."""
    return {
        name: {key: str(info.tensor_shape) for key, info in signature.inputs.items()}
        for name, signature in sorted(meta_graph.signature_def.items())
        if name != INIT_SIGNATURE
    }


def _update_signatures(meta_graph: Proto, body: Body) -> None:
    signatures, entries = meta_graph.signature_def, body.interface.entries
    own = {entry.name: entry for entry in entries if entry.role == Role.SIGNATURE}
    keeps_training = any(entry.role == Role.COLLECTION and entry.name == "train_op" for entry in entries)
    for name in set(signatures) - set(own) - {INIT_SIGNATURE, TRAIN_SIGNATURE if keeps_training else ""}:
        del signatures[name]
    shapes = {
        f.tensor: f.shape for e in entries if e.role == Role.USER for f in e.feeds if f.shape is not None
    }
    for name, entry in own.items():
        if name not in signatures:  # It was made for a function of the object graph.
            _add_signature(signatures[name], entry, body)
        for infos, ports in [
            (signatures[name].inputs, entry.feeds),
            (signatures[name].outputs, entry.fetches),
        ]:
            by_key = {port.key: port for port in ports}
            for key in list(infos):
                if ports is entry.feeds and infos[key].HasField("name") and key not in by_key:
                    del infos[key]  # It was bound to a constant.
                    signatures[name].defaults.pop(key, None)
                else:
                    _rename(key, infos[key], by_key, shapes)
    for entry in entries:
        if entry.role == Role.USER and entry.fetches:
            _add_signature(signatures[NameScope(signatures).fresh(DEFAULT_SIGNATURE)], entry, body)


def _rename(
    key: str, info: Proto, ports: dict[str, Port], fed_shapes: dict[TensorId, tuple[int | None, ...]]
) -> None:
    for part, holder, field in name_fields(key, info):
        if (port := ports.get(part)) is None:
            continue
        if TensorId.parse(getattr(holder, field)) != port.tensor:
            setattr(holder, field, port.tensor.with_port())
        if field == "name":
            stated = decode_shape(holder.tensor_shape).shape if holder.HasField("tensor_shape") else None
            if (shape := fed_shapes.get(port.tensor, port.shape)) != stated:
                holder.ClearField("tensor_shape")
                encode_shape(ShapeAttr.of(shape), holder.tensor_shape)


def _add_signature(signature: Proto, entry: EntryPoint, body: Body) -> None:
    """Its inputs are the feeds, and every other Placeholder that the fetches need."""
    fed = {feed.tensor.node for feed in entry.feeds}

    def sources(node: NodeOp) -> Iterable[NodeOp]:
        return () if node.node_name in fed else filter(None, map(producer, node.operands))

    needed = reachable([*map(body.node, entry.roots)], sources)
    unfed = [n for n in body.nodes if n in needed and n.has_trait(Placeholder) and n.node_name not in fed]
    feeds = [*entry.feeds, *(Port(TensorId(node.node_name)) for node in unfed)]
    signature.method_name = "tensorflow/serving/predict"
    for infos, ports in [(signature.inputs, feeds), (signature.outputs, entry.fetches)]:
        keys = NameScope()
        for port in ports:
            node, value = body.node(port.tensor.node), body.value(port.tensor)
            if (dtype := port.dtype or dtype_of(value)) is None:
                raise TfgError(f"the type of '{port.tensor}' is not known, but a signature must state it")
            stated = declared_shape(node) if node.has_trait(Placeholder) else shape_of(value)
            info = infos[keys.fresh(port.key or str(port.tensor).replace(":", "_"))]
            info.name, info.dtype = port.tensor.with_port(), dtype
            encode_shape(ShapeAttr.of(stated if port.shape is None else port.shape), info.tensor_shape)


def _update_saver(meta_graph: Proto, body: Body) -> None:
    roles, saver = {entry.role for entry in body.interface.entries}, meta_graph.saver_def
    if Role.SAVER in roles or not meta_graph.HasField("saver_def"):
        return
    variable = next((node for node in body.nodes if node.has_trait(Variable)), None)
    if variable is None or Role.INITIALIZER in roles:
        meta_graph.ClearField("saver_def")
    elif body.find(TensorId.parse(saver.restore_op_name).node) is None:
        raise TfgError(
            f"nothing would restore variable '{variable.node_name}': the saver was pruned; use tfg-freeze"
        )


def _update_op_list(meta_graph: Proto) -> None:
    if listed := meta_graph.meta_info_def.stripped_op_list.op:
        graph_def = meta_graph.graph_def
        used = {
            node.op
            for nodes in [graph_def.node, *(f.node_def for f in graph_def.library.function)]
            for node in nodes
        }
        known = {op.name: op for op in listed}
        op_defs = [*filter(None, (known.get(name) or tensorflow_op_def(name) for name in sorted(used)))]
        meta_graph.meta_info_def.stripped_op_list.CopyFrom(
            type(meta_graph.meta_info_def.stripped_op_list)(op=op_defs)
        )
