"""A module, into a MetaGraphDef whose other parts name only what its graph still has."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.exporters.graphdef.graph import to_graph_def
from tfg_dialect.forms.lifting import LIFTED, lifted_function, lower_function
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.attribute_protos import encode_shape
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.library import SPECIALIZED
from tfg_dialect.ir.module import functions_of, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.op_traits import op_has_trait
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.signatures import tensorflow_op_def
from tfg_dialect.ir.traits import ImmutableTable, Placeholder, Variable
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.interface import DEFAULT_SIGNATURE, EntryPoint, Interface, Port, Role
from tfg_dialect.model.meta_graph_interface import (
    ASSETS_COLLECTION,
    INIT_COLLECTIONS,
    INIT_SIGNATURE,
    TRAIN_SIGNATURE,
    asset_files,
    init_collection,
    initializer_names,
    name_fields,
)
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import Proto, SavedModel

__all__ = ["to_meta_graph", "to_saved_model"]


def to_meta_graph(module: ModuleOp) -> Proto:
    return _export(module)[1]


def to_saved_model(module: ModuleOp) -> Proto:
    saved_model, meta_graph = _export(module)
    for function in meta_graph.graph_def.library.function:
        function.attr.pop(SPECIALIZED, None)  # tf.saved_model.load refuses a function that has it.
    return saved_model


def _export(module: ModuleOp) -> tuple[Proto, Proto]:
    """The SavedModel message, and the module's own MetaGraph in it."""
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
    to_graph_def(module, meta_graph.graph_def)
    _update_signatures(meta_graph, body)
    _update_saver(meta_graph, body)
    _update_op_list(meta_graph)
    kept = {entry.name for entry in interface.entries if entry.role == Role.COLLECTION}
    for key in set(meta_graph.collection_def) - kept - {init_collection(meta_graph), ASSETS_COLLECTION}:
        del meta_graph.collection_def[key]
    objects = meta_graph.object_graph_def
    has_variables = any(saved.HasField("variable") for saved in objects.nodes)
    if set(objects.concrete_functions) - set(interface.functions) or (
        has_variables and not meta_graph.HasField("saver_def")
    ):
        meta_graph.ClearField("object_graph_def")
        _move_initializer_to_collection(meta_graph)
    _update_initializer(meta_graph, interface)
    return saved_model, meta_graph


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
        for infos, ports in [
            (signatures[name].inputs, entry.feeds),
            (signatures[name].outputs, entry.fetches),
        ]:
            tensors = {port.key: port.tensor for port in ports}
            for key in list(infos):
                if ports is entry.feeds and infos[key].HasField("name") and key not in tensors:
                    del infos[key]  # It was bound to a constant.
                    signatures[name].defaults.pop(key, None)
                else:
                    _rename(key, infos[key], tensors, shapes)
    for entry in entries:
        if entry.role == Role.USER and entry.fetches:
            _add_signature(signatures[NameScope(signatures).fresh(DEFAULT_SIGNATURE)], entry, body)


def _rename(
    key: str, info: Proto, tensors: dict[str, TensorId], shapes: dict[TensorId, tuple[int | None, ...]]
) -> None:
    for part, holder, field in name_fields(key, info):
        if (tensor := tensors.get(part)) is None:
            continue
        if TensorId.parse(getattr(holder, field)) != tensor:
            setattr(holder, field, tensor.with_port())
        if field == "name" and tensor in shapes:
            holder.ClearField("tensor_shape")
            encode_shape(ShapeAttr.of(shapes[tensor]), holder.tensor_shape)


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


def _move_initializer_to_collection(meta_graph: Proto) -> None:
    """Without an object graph, TensorFlow 2's loader would take the initializer's signature for a real one."""
    if INIT_SIGNATURE in meta_graph.signature_def:
        _set_initializer(meta_graph, initializer_names(meta_graph))


def _update_initializer(meta_graph: Proto, interface: Interface) -> None:
    entries = [entry for entry in interface.entries if entry.role == Role.INITIALIZER]
    targets = [name for entry in entries for name in entry.targets]
    names = {node.name for node in meta_graph.graph_def.node}
    assets = asset_files(meta_graph)
    if len(kept := [a for a in assets if TensorId.parse(a.tensor_info.name).node in names]) < len(assets):
        del meta_graph.asset_file_def[:]
        meta_graph.asset_file_def.extend(kept)
        meta_graph.collection_def.pop(ASSETS_COLLECTION, None)
    stated = initializer_names(meta_graph)
    present = [name for name in stated if name in names]
    if not entries and any(entry.role == Role.USER and entry.roots for entry in interface.entries):
        targets = present  # Fetches set the initializer aside, but a table that they read still needs it.
    if stated and not targets:
        _warn_of_empty_tables(meta_graph.graph_def)
    if set(targets) != set(present) or (stated and not present):
        _set_initializer(meta_graph, targets)


def _warn_of_empty_tables(graph_def: Proto) -> None:
    for node in graph_def.node:
        if op_has_trait(node.op, ImmutableTable):
            LOG.warning(
                "no loader will fill table '%s': the initializer was pruned; a signature keeps it", node.name
            )


def _set_initializer(meta_graph: Proto, targets: list[str]) -> None:
    collections, names = meta_graph.collection_def, NameScope(node.name for node in meta_graph.graph_def.node)
    for key in INIT_COLLECTIONS:
        collections.pop(key, None)
    meta_graph.signature_def.pop(INIT_SIGNATURE, None)
    if len(targets) > 1:
        controls = [f"^{target}" for target in targets]
        targets = [
            meta_graph.graph_def.node.add(name=names.fresh("initialize"), op="NoOp", input=controls).name
        ]
    if targets:
        collections["saved_model_main_op"].node_list.value.extend(targets)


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
