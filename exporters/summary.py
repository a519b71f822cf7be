"""The format `summary`, which lists a model's inputs, outputs, parameters and ops."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import counted
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.foreign import foreign_name, foreign_ops
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import NodeOp, node_class_for_ir_name
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, Feedable, Placeholder, Variable
from tfg_dialect.ir.types import dtype_of, shape_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.input_pipelines import pipeline_shape, pipeline_values
from tfg_dialect.model.interface import MODEL_ROLES, Port, Role, stated_interface
from tfg_dialect.model.likely_ends import flags, likely_inputs, likely_outputs
from tfg_dialect.model.object_graph import function_paths
from tfg_dialect.model.parts import model_of

__all__ = ["size_line", "summary"]


def size_line(module: ModuleOp) -> str:
    nodes = len(nested_nodes(module))
    return f"{counted(nodes, 'node')}, {counted(len(functions_of(module)), 'function')}"


def summary(module: ModuleOp) -> str:
    nodes, graph = nested_nodes(module), find_graph(module)
    lines = [size_line(module) + (f", producer {graph.version.producer}" if graph else "")]
    if graph is not None:
        body = Body(graph)
        lines += [*_entry_points(body), *_likely_ends(body), *_object_functions(module), *_flags(body)]
    lines += ["", "parameters", *_parameters(nodes)]
    counts, functions = Counter(node.op_type for node in nodes), functions_of(module)
    custom = [
        op
        for op in counts
        if tensorflow_signature(op) is None and op not in functions and node_class_for_ir_name(op)
    ]
    sections: list[tuple[str, Iterable[str]]] = [("ops", [*counts]), ("custom ops", custom)]
    inside = (inner for op in foreign_ops(module) for inner in op.walk() if not isinstance(inner, TfgOp))
    if foreign := Counter(map(foreign_name, inside)):
        counts += foreign
        sections.append(("ops of other dialects", foreign))
    for title, ops in sections:
        ranked = sorted(ops, key=lambda op: (-counts[op], op))
        lines += ["", title, *(_table((f"{counts[op]:>7,}", op) for op in ranked) or ["  none"])]
    return "".join(f"{line if line.isprintable() else ascii(line)[1:-1]}\n" for line in lines)


def _parameters(nodes: list[NodeOp]) -> list[str]:
    shapes = [declared_shape(node) or () for node in nodes if node.has_trait(Variable)]
    sizes = [math.prod(size or 0 for size in shape) for shape in shapes]
    constants = (node.attributes.get("value") for node in nodes if node.has_trait(Constant))
    tensors = (value for value in constants if isinstance(value, TensorAttr))
    weights = [t.size for t in tensors if t.dtype.is_floating or t.dtype.is_quantized]
    return [
        f"  {sum(sizes):,} in {counted(len(sizes), 'variable')}",
        f"  {sum(weights):,} in {counted(len(weights), 'constant')} of a float or quantized type",
    ]


def _entry_points(body: Body) -> list[str]:
    lines: list[str] = []
    for entry in body.interface.entries:
        if entry.role not in (Role.USER, Role.SIGNATURE, Role.INITIALIZER):
            continue
        feeds = list(entry.feeds)
        if entry.role == Role.USER and not feeds:
            feeds = [Port(TensorId(node.node_name)) for node in body.nodes if node.has_trait(Placeholder)]
        rows = [_port("input", port, body) for port in feeds]
        rows += [_port("output", port, body) for port in entry.fetches]
        rows += [("target", "", name, "", "") for name in entry.targets]
        title = (
            f"signature {entry.name}" if entry.role == Role.SIGNATURE else entry.name.replace("user", "graph")
        )
        lines += ["", title, *_table(rows)]
    return lines


def _likely_ends(body: Body) -> list[str]:
    """For a graph from training, whose unused nodes are mostly its saver, initializers and updates."""
    stated, nodes = stated_interface(body.module), body.nodes
    if stated.functions or any(e.roots and e.role in MODEL_ROLES for e in stated.entries):
        return []
    if not (model_of(body.module) or pipeline_values(nodes) or any(n.has_trait(Variable) for n in nodes)):
        return []
    rows = [_port("input", Port(tensor), body) for tensor in likely_inputs(nodes)]
    rows += [_port("output", Port(tensor), body) for tensor in likely_outputs(nodes)]
    return ["", "likely inputs and outputs", *(_table(rows) or ["  none"])]


def _object_functions(module: ModuleOp) -> list[str]:
    """A model with signatures may have hundreds of these, and rarely needs one."""
    if any(entry.role == Role.SIGNATURE for entry in stated_interface(module).entries):
        return []
    paths = function_paths(module)
    return ["", "functions, for --signature", *(f"  {path}" for path in paths)] if paths else []


def _flags(body: Body) -> list[str]:
    keys = {port.tensor.node: port.key for entry in body.interface.entries for port in entry.feeds}
    rows = [
        (keys.get(node.node_name, ""), node.node_name, str(node.attr("dtype") or "?"), _default(node))
        for node in flags(body.nodes)
    ]
    return ["", "flags, for tfg-bind", *_table(rows)] if rows else []


def _default(flag: NodeOp) -> str:
    source = producer(flag.inputs[0]) if flag.inputs else None
    value = source.attributes.get("value") if source and source.has_trait(Constant) else None
    if isinstance(value, TensorAttr) and value.is_readable and value.size == 1:
        return f"default {value.numpy().ravel()[0]!s}".lower()
    return ""


def _port(side: str, port: Port, body: Body) -> tuple[str, ...]:
    node = body.node(port.tensor.node)
    value = node.outputs[port.tensor.port] if port.tensor.port < len(node.outputs) else None
    declared = declared_shape(node) if node.has_trait(Feedable) else None
    stated = port.shape, declared, value and shape_of(value), value and pipeline_shape(value)
    shape = next((s for s in stated if s is not None), None)
    sizes = ", ".join("?" if size is None else str(size) for size in shape or ())
    dtype = port.dtype or (value and dtype_of(value)) or "?"
    return side, port.key, port.tensor.with_port(), str(dtype), "any shape" if shape is None else f"[{sizes}]"


def _table(rows: Iterable[tuple[str, ...]]) -> list[str]:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  " + "  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True) if w).rstrip() for row in rows
    ]
