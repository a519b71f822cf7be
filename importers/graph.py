"""Imports a GraphDef or a FunctionDefLibrary as a module."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.errors import TfgError, did_you_mean, within
from tfg_dialect.importers.dangling_inputs import DanglingInputs
from tfg_dialect.importers.function import FunctionDeclarer
from tfg_dialect.importers.function_body import import_function_body
from tfg_dialect.importers.nodes import NodeImporter
from tfg_dialect.ir.attributes import Version
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.embedding import embed, without
from tfg_dialect.ir.library import EXTRAS, set_gradients, set_registered_gradients
from tfg_dialect.ir.lookup import add_op_signatures
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import GraphOp
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH
from tfg_dialect.ir.types import CONTROL, OPAQUE, is_control
from tfg_dialect.proto.schemas import Proto
from tfg_dialect.proto.weights import Weights
from tfg_dialect.xdsl_internals import append_new_ops, connect_operands

__all__ = ["import_graph", "import_library"]


def import_graph(
    graph_def: Proto,
    op_defs: Iterable[Proto] = (),
    dangling: DanglingInputs | None = None,
    weights: Weights | None = None,
) -> ModuleOp:
    """`op_defs` are signatures of custom ops. The module keeps those that it uses.

    An input that names no tensor is an error, unless `dangling` is there to fill it.
    """
    versions = graph_def.versions
    graph = GraphOp(Version(versions.producer, versions.min_consumer, tuple(versions.bad_consumers)))
    module, importer = ModuleOp([graph]), NodeImporter(weights)
    _add_used_signatures(module, op_defs, graph_def.library, graph_def.node)
    _import_functions(graph_def.library, module, importer)
    _import_graph_nodes(graph_def.node, graph, importer, dangling)
    extras = without(graph_def, "node", "library", "versions")
    if len(UnknownFieldSet(graph_def.library)):
        extras.library.CopyFrom(without(graph_def.library, "function", "gradient", "registered_gradients"))
    if len(UnknownFieldSet(versions)):
        extras.versions.CopyFrom(without(versions, "producer", "min_consumer", "bad_consumers"))
    if extras.ByteSize():
        module.attributes[EXTRAS] = embed(extras)
    return module


def import_library(library: Proto, op_defs: Iterable[Proto] = (), weights: Weights | None = None) -> ModuleOp:
    """A module with functions and no graph."""
    module = ModuleOp([])
    _add_used_signatures(module, op_defs, library, ())
    _import_functions(library, module, NodeImporter(weights))
    return module


def _add_used_signatures(
    module: ModuleOp, op_defs: Iterable[Proto], library: Proto, nodes: Sequence[Proto]
) -> None:
    if op_defs := list(op_defs):
        used = {node.op for body in [nodes, *(f.node_def for f in library.function)] for node in body}
        add_op_signatures(module, (op_def for op_def in op_defs if op_def.name in used))


def _import_functions(library: Proto, module: ModuleOp, importer: NodeImporter) -> None:
    declarer = FunctionDeclarer(importer.decode)
    # All are declared first, since a body may call any of them by name.
    for number, function_def in enumerate(library.function, start=1):
        name = function_def.signature.name
        if not name:
            raise TfgError(f"function number {number} of the library has no name")
        if name in functions_of(module):
            raise TfgError(f"two functions are named '{name}'")
        with within(f"function '{name}'"):
            module.body.block.add_op(declarer.declare(function_def))
    for function_def, function in zip(library.function, functions_of(module).values(), strict=True):
        with within(function.describe()):
            import_function_body(function_def, function, importer)
    set_gradients(module, [(pair.function_name, pair.gradient_func) for pair in library.gradient])
    set_registered_gradients(
        module, ((r.registered_op_type, r.gradient_func) for r in library.registered_gradients)
    )


def _import_graph_nodes(
    node_defs: Sequence[Proto], graph: GraphOp, importer: NodeImporter, dangling: DanglingInputs | None
) -> None:
    @cache
    def used_output_counts() -> dict[str, int]:
        counts: dict[str, int] = {}
        for name, port in (TensorId.parse(edge) for node_def in node_defs for edge in node_def.input):
            counts[name] = max(counts.get(name, 0), port + 1 if port < MAX_LIST_LENGTH else 0)
        return counts

    def types_from_uses(name: str) -> list[Attribute]:
        return [*[OPAQUE] * used_output_counts().get(name, 0), CONTROL]

    nodes: dict[str, NodeOp] = {}
    waiting: list[tuple[NodeOp, list[str]]] = []
    for node, edges in importer.import_nodes(node_defs, graph, types_from_uses, nodes):
        # Most graphs are sorted. Connecting a node at once finds its sources still in the processor's cache.
        if waiting or not _connect_at_once(node, edges, nodes):
            waiting.append((node, edges))
    values: dict[str, SSAValue] = {}
    for node, edges in waiting:
        operands: list[SSAValue] = []
        for edge in edges:
            if (value := values.get(edge)) is None:
                if (value := _resolve(edge, nodes)) is None:
                    fault = partial(_dangling_input_error, edge, node, nodes)
                    if dangling is None:
                        raise fault()
                    value = dangling.fill(edge, node, len(operands), graph, fault)
                values[edge] = value
            operands.append(value)
        connect_operands(node, sorted(operands, key=is_control) if len(operands) > 1 else operands)
    append_new_ops(graph.block, nodes.values())


def _connect_at_once(node: NodeOp, edges: Sequence[str], nodes: Mapping[str, NodeOp]) -> bool:
    """Does nothing unless all the edges name tensors of `nodes`."""
    operands: list[SSAValue] = []
    for edge in edges:
        if (value := _resolve(edge, nodes)) is None:
            return False
        operands.append(value)
    if len(operands) > 1 and "^" in "".join(edges):
        operands.sort(key=is_control)
    if operands:
        connect_operands(node, operands)
    return True


def _resolve(edge: str, nodes: Mapping[str, NodeOp]) -> SSAValue | None:
    name, port = TensorId.parse(edge) if ":" in edge or "^" in edge else (edge, 0)
    if (source := nodes.get(name)) is None or port >= len(source.results) - 1:
        return None
    return tuple.__getitem__(source.results, port)


def _dangling_input_error(edge: str, user: NodeOp, nodes: Mapping[str, NodeOp]) -> TfgError:
    name = TensorId.parse(edge).node
    if name in nodes:
        cause = f"is out of range: {nodes[name].describe()} has {len(nodes[name].outputs)} outputs"
    else:
        cause = f"names no node{did_you_mean(name, nodes.keys() - {user.node_name})}"
    return TfgError(f"{user.describe()}: input '{edge}' {cause}")
