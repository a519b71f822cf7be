"""A module, into an encoded GraphDef, without copying the weights of its graph."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.bulk import collector_paused
from tfg_dialect.exporters.files import Chunk, check_size, encode_message, encoded_field
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.exporters.graphdef.graph import export_all_but_nodes
from tfg_dialect.exporters.graphdef.nodes import NodeExporter, exported_nodes
from tfg_dialect.forms.plain_form import exportable_view
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.tensor_protos import encode_tensor_type, packed_content
from tfg_dialect.proto.schemas import AttrValue, GraphDef, NodeDef, Proto, TensorProto

__all__ = ["graph_def_chunks"]

_NODES_PER_PIECE = 64
_LEAST_WEIGHT_BYTES = 2**14
_ATTR_ENTRY = NodeDef.DESCRIPTOR.fields_by_name["attr"].message_type


@collector_paused()
def graph_def_chunks(module: ModuleOp) -> list[Chunk]:
    """Joined, they are the GraphDef: encoded messages that follow one another decode as one."""
    module, exporter, rest = exportable_view(module), NodeExporter(), GraphDef()
    export_all_but_nodes(module, rest, exporter)
    graph = find_graph(module)
    chunks = [*(_node_chunks(graph, exporter) if graph else ()), _encoded(rest)]
    check_size(sum(map(len, chunks)), rest)
    return chunks


def _node_chunks(graph: GraphOp, exporter: NodeExporter) -> Iterator[Chunk]:
    names, piece = EdgeNames(graph), GraphDef()
    nodes, edge = piece.node, names.edge
    for node in exported_nodes(graph):
        tensor = node.attributes.get("value")
        content = packed_content(tensor) if type(tensor) is TensorAttr else None
        if content is not None and content.nbytes >= _LEAST_WEIGHT_BYTES:
            exporter.fill(node, names.node(node), edge, node_def := NodeDef(), without="value")
            yield _encoded(piece)
            yield from _with_value(node_def, tensor, np.ascontiguousarray(content).view(np.uint8).data)  # pyright: ignore[reportArgumentType]
        else:
            exporter.fill(node, names.node(node), edge, nodes.add())
            if len(nodes) < _NODES_PER_PIECE:
                continue
            yield _encoded(piece)
        piece = GraphDef()
        nodes = piece.node
    yield _encoded(piece)


def _with_value(node_def: Proto, tensor: TensorAttr, content: memoryview) -> list[Chunk]:
    """An entry of `GraphDef.node`. Protobuf itself would copy the content three times."""
    encode_tensor_type(tensor, header := TensorProto())
    proto = [_encoded(header), *encoded_field(TensorProto.DESCRIPTOR, "tensor_content", [content])]
    value = encoded_field(AttrValue.DESCRIPTOR, "tensor", proto)
    entry = encoded_field(_ATTR_ENTRY, "key", [b"value"]) + encoded_field(_ATTR_ENTRY, "value", value)
    return encoded_field(
        GraphDef.DESCRIPTOR, "node", [_encoded(node_def), *encoded_field(NodeDef.DESCRIPTOR, "attr", entry)]
    )


def _encoded(message: Proto) -> bytes:
    return encode_message(message, is_text=False)
