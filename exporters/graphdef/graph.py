"""Exports a module as a GraphDef or a FunctionDefLibrary."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.bulk import collector_paused
from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.exporters.graphdef.function import export_function
from tfg_dialect.exporters.graphdef.nodes import NodeExporter
from tfg_dialect.forms.plain_form import exportable_view
from tfg_dialect.ir.attributes import Version
from tfg_dialect.ir.embedding import extract
from tfg_dialect.ir.library import EXTRAS, gradients_of, registered_gradients_of
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.ops import FuncOp, GraphOp
from tfg_dialect.proto.schemas import GraphDef, Proto
from tfg_dialect.proto.weights import Weights

__all__ = ["export_all_but_nodes", "fill_graph_def", "to_graph_def"]


def to_graph_def(module: ModuleOp, into: Proto | None = None) -> Proto:
    """The module's graph and functions, in the module's order. `into` is an empty GraphDef to fill."""
    return fill_graph_def(module, GraphDef() if into is None else into, None)


@collector_paused()
def fill_graph_def(module: ModuleOp, graph_def: Proto, weights: Weights | None) -> Proto:
    """If `weights` are given, the message gets stand-ins for them."""
    module, exporter = exportable_view(module), NodeExporter(weights)
    export_all_but_nodes(module, graph_def, exporter)
    if (graph := find_graph(module)) is not None:
        exporter.export_body(graph, EdgeNames(graph), graph_def.node)
    return graph_def


def export_all_but_nodes(module: ModuleOp, graph_def: Proto, exporter: NodeExporter) -> None:
    """The library, the versions and the rest of a plain module."""
    graph_def.MergeFrom(extract(module.attributes.get(EXTRAS), GraphDef))
    if sum(isinstance(op, GraphOp) for op in module.ops) > 1:
        raise TfgError("a module with more than one tfg.graph cannot be exported")
    for op in module.ops:
        if isinstance(op, FuncOp):
            export_function(op, graph_def.library.function.add(), exporter, EdgeNames(op))
        elif not isinstance(op, GraphOp):  # Such as a node outside the graph.
            raise TfgError(f"only tfg.graph and tfg.func can be exported, but the module holds {op.name}")
        elif op.version != Version():
            graph_def.versions.MergeFrom(type(graph_def.versions)(**op.version._asdict()))
    for name, gradient in gradients_of(module):
        graph_def.library.gradient.add(function_name=name, gradient_func=gradient)
    for name, gradient in registered_gradients_of(module):
        graph_def.library.registered_gradients.add(registered_op_type=name, gradient_func=gradient)
