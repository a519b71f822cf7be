"""Encodes a module as a binary GraphDef without copying its weights."""

from __future__ import annotations

from io import BytesIO

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.bulk import collector_paused
from tfg_dialect.exporters.files import Chunk, check_size, message_chunks
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.exporters.graphdef.graph import export_all_but_nodes
from tfg_dialect.exporters.graphdef.nodes import NodeExporter, exported_nodes
from tfg_dialect.forms.plain_form import exportable_view
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.proto.schemas import GraphDef
from tfg_dialect.proto.weights import Weights
from tfg_dialect.proto.wire import field_head

__all__ = ["graph_def_chunks"]

_NODE = GraphDef.DESCRIPTOR.fields_by_name["node"].number


@collector_paused()
def graph_def_chunks(module: ModuleOp) -> list[Chunk]:
    """Joined, they are the GraphDef: encoded messages that follow one another decode as one."""
    module, weights, rest = exportable_view(module), Weights(), GraphDef()
    export_all_but_nodes(module, rest, exporter := NodeExporter(weights))
    nodes = b"" if (graph := find_graph(module)) is None else _encoded_nodes(graph, exporter)
    chunks = [*weights.put_back(nodes, GraphDef.DESCRIPTOR), *message_chunks(rest, False, weights)]
    check_size(sum(map(len, chunks)), rest)
    return chunks


def _encoded_nodes(graph: GraphOp, exporter: NodeExporter) -> bytes:
    names, encoded = EdgeNames(graph), BytesIO()
    edge, write = names.edge, encoded.write
    for node in exported_nodes(graph):
        node_def = exporter.encode(node, names.node(node), edge)
        write(field_head(_NODE, len(node_def)))
        write(node_def)
    return encoded.getvalue()
