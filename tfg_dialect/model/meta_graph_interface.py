"""Finds everything in a MetaGraph that names a node or a function."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.attribute_protos import decode_shape
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.module import functions_of, graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import is_unused, predecessors
from tfg_dialect.model.interface import EntryPoint, Interface, Port, Role
from tfg_dialect.model.loaders import INIT_SIGNATURE, LOCAL_VARIABLES, init_collection, local_initializers
from tfg_dialect.proto.schemas import Proto, message_class

__all__ = [
    "ASSETS_COLLECTION",
    "TRAIN_SIGNATURE",
    "UNCONSUMED",
    "asset_files",
    "initializer_names",
    "model_interface",
    "name_fields",
    "signature_entries",
    "without_idle_locals",
]

TRAIN_SIGNATURE = "__saved_model_train_op"
ASSETS_COLLECTION = "saved_model_assets"
UNCONSUMED = "unconsumed"
"""The entry point for the ends of a graph that has no signature."""
_DEEPEST_COLLECTION_MESSAGE = 50


def model_interface(meta_graph: Proto, module: ModuleOp) -> Interface:
    """Names that the graph lacks are left out: such a model is still worth opening."""
    names, saver = _Names(module), meta_graph.saver_def
    signatures, collections = meta_graph.signature_def, meta_graph.collection_def
    entries = names.signatures(signatures)

    assets = [asset.tensor_info.name for asset in asset_files(meta_graph)]
    local = local_initializers(meta_graph)
    # A local variable that was saved all the same keeps its saved value.
    restored = names.needed_by(saver.restore_op_name) if local else set[str]()
    initializers = initializer_names(meta_graph) + [name for v, name in local.items() if v not in restored]
    entries.append(names.entry("initializer", Role.INITIALIZER, _named(assets), [], initializers))

    filename, saved = _named([saver.filename_tensor_name]), _named([saver.save_tensor_name])
    entries.append(names.entry("save", Role.SAVER, filename, saved))
    entries.append(names.entry("restore", Role.SAVER, filename + _named(assets), [], [saver.restore_op_name]))

    for key in sorted(set(collections) - {init_collection(meta_graph), ASSETS_COLLECTION}):
        entries.append(names.entry(key, Role.COLLECTION, [], _named(_mentions(collections[key]))))
    entries.append(
        names.entry("train_op", Role.COLLECTION, [], [], _signature_outputs(signatures, TRAIN_SIGNATURE))
    )

    objects = meta_graph.object_graph_def
    constants = [saved.constant.operation for saved in objects.nodes if saved.HasField("constant")]
    entries.append(names.entry("constants", Role.OBJECT_GRAPH, [], [], constants))
    called = {
        *objects.concrete_functions,
        *(saved.captured_tensor.concrete_function for saved in objects.nodes),
    }
    entries = [entry for entry in entries if _is_worth_stating(entry, collections)]
    functions = tuple(sorted(called & functions_of(module).keys()))
    roles = {entry.role for entry in entries if entry.roots}
    if roles and Role.SIGNATURE not in roles and not functions:
        # A checkpoint's MetaGraph names its saver and variables, but not what the model computes.
        entries.append(names.unconsumed())
    return Interface(tuple(entries), functions)


def signature_entries(meta_graph: Proto, module: ModuleOp) -> list[EntryPoint]:
    return _Names(module).signatures(meta_graph.signature_def)


def without_idle_locals(
    support: Iterable[EntryPoint], serving: Iterable[EntryPoint], meta_graph: Proto, module: ModuleOp
) -> list[EntryPoint]:
    """Leaves out the local variables that nothing served needs, such as a metric's. Their initializers may fail."""
    support, local = list(support), local_initializers(meta_graph)
    if not local:
        return support
    nodes, optional = {node.node_name: node for node in graph_of(module).nodes}, set(local.values())
    initializing = (name for e in support if e.role == Role.INITIALIZER for name in e.targets)
    roots = [*(name for entry in serving for name in entry.roots), *set(initializing) - optional]

    def needs(name: str) -> list[str]:
        sources = predecessors(nodes[name]) if name in nodes else ()
        return [*(op.node_name for op in sources if isinstance(op, NodeOp)), local.get(name, name)]

    needed = reachable(roots, needs)
    return [
        replace(e, targets=tuple(n for n in e.targets if n in needed)) if e.role == Role.INITIALIZER else e
        for e in support
        if e.name != LOCAL_VARIABLES or not needed.isdisjoint(local)
    ]


def _is_worth_stating(entry: EntryPoint, collections: Mapping[str, Proto]) -> bool:
    """A collection that names no node is listed too, since only those listed are written again."""
    if entry.role == Role.COLLECTION:
        return bool(entry.roots) or entry.name in collections
    return bool(entry.roots or (entry.feeds and entry.role != Role.SAVER))


def initializer_names(meta_graph: Proto) -> list[str]:
    """The nodes that a loader runs after restoring the variables, apart from `local_initializers`."""
    if (key := init_collection(meta_graph)) is None:
        names = _signature_outputs(meta_graph.signature_def, INIT_SIGNATURE)
    else:
        names = _mentions(meta_graph.collection_def[key])
    return [TensorId.parse(name).node for name in names]


class _Names:
    def __init__(self, module: ModuleOp) -> None:
        self._nodes = {node.node_name: node for node in graph_of(module).nodes}

    def signatures(self, signatures: Mapping[str, Proto]) -> list[EntryPoint]:
        return [
            self.entry(
                name, Role.SIGNATURE, _ports(signatures[name].inputs), _ports(signatures[name].outputs)
            )
            for name in sorted(set(signatures) - {INIT_SIGNATURE, TRAIN_SIGNATURE})
        ]

    def needed_by(self, name: str) -> set[str]:
        root = self._nodes.get(TensorId.parse(name).node)
        return {
            op.node_name for op in reachable([root] if root else [], predecessors) if isinstance(op, NodeOp)
        }

    def _has_value(self, tensor: TensorId) -> bool:
        node = self._nodes.get(tensor.node)
        if node is None or tensor.port == CONTROL_PORT:
            return False
        return node.layout.outputs is None or tensor.port < len(node.outputs)

    def unconsumed(self) -> EntryPoint:
        ends = [n for n in self._nodes.values() if is_unused(n)]
        fetches = [Port(TensorId(node.node_name, output.index)) for node in ends for output in node.outputs]
        targets = [node.node_name for node in ends if not node.outputs]
        return self.entry(UNCONSUMED, Role.COLLECTION, [], fetches, targets)

    def entry(
        self, name: str, role: Role, feeds: list[Port], fetches: list[Port], targets: Iterable[str] = ()
    ) -> EntryPoint:
        run = [TensorId.parse(target).node for target in targets]
        run += [fetch.tensor.node for fetch in fetches if not self._has_value(fetch.tensor)]
        fed, fetched = (
            dict.fromkeys(p for p in ports if self._has_value(p.tensor)) for ports in (feeds, fetches)
        )
        return EntryPoint(
            name, role, (*fed,), (*fetched,), (*dict.fromkeys(n for n in run if n in self._nodes),)
        )


def _named(tensor_names: Iterable[str]) -> list[Port]:
    return [Port(TensorId.parse(name)) for name in tensor_names]


def _signature_outputs(signatures: Mapping[str, Proto], key: str) -> list[str]:
    return [info.name for info in signatures[key].outputs.values()] if key in signatures else []


def _ports(infos: Mapping[str, Proto]) -> list[Port]:
    return [_port(*found) for key in sorted(infos) for found in name_fields(key, infos[key])]


def name_fields(key: str, info: Proto) -> Iterator[tuple[str, Proto, str]]:
    """For each tensor of a TensorInfo: its key, and the message and field that hold its name.

    A sparse or composite tensor is several, with keys such as `x/values` and `x/0`.
    """
    if info.HasField("coo_sparse"):
        for part in ("values", "indices", "dense_shape"):
            yield f"{key}/{part}", info.coo_sparse, f"{part}_tensor_name"
    elif info.HasField("composite_tensor"):
        for index, component in enumerate(info.composite_tensor.components):
            yield from name_fields(f"{key}/{index}", component)
    else:
        yield key, info, "name"


def _port(key: str, holder: Proto, field: str) -> Port:
    tensor = TensorId.parse(getattr(holder, field))
    if field != "name":
        return Port(tensor, key)
    dtype = next((known for known in DType if known == holder.dtype % 100), None) or None
    shape = decode_shape(holder.tensor_shape).shape if holder.HasField("tensor_shape") else None
    return Port(tensor, key, dtype, shape)


def asset_files(meta_graph: Proto) -> list[Proto]:
    """Older models list their assets in a collection, which a loader reads only if there is no other list."""
    assets = list(meta_graph.asset_file_def)
    if not assets and ASSETS_COLLECTION in meta_graph.collection_def:
        for packed in meta_graph.collection_def[ASSETS_COLLECTION].any_list.value:
            with suppress(DecodeError):
                assets.append(message_class("tensorflow.AssetFileDef").FromString(packed.value))
    return assets


def _mentions(collection: Proto) -> Iterator[str]:
    """Every string in a collection. Any library may put its own messages there, so no schema is used."""
    yield from collection.node_list.value
    encoded = [*collection.bytes_list.value, *(packed.value for packed in collection.any_list.value)]
    for _ in range(_DEEPEST_COLLECTION_MESSAGE):
        inner: list[bytes] = []
        for message in encoded:
            with suppress(DecodeError):
                fields = UnknownFieldSet(Empty.FromString(message))
                inner += [field.data for field in fields if isinstance(field.data, bytes)]
        yield from (content.decode(errors="replace") for content in inner)
        encoded = inner
