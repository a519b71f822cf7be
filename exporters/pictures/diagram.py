"""A module as named boxes and edges, whatever format it came from. Pictures and differences start here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from io import StringIO
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, BlockArgument, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.graphdef.edge_names import EdgeNames
from tfg_dialect.exporters.pictures.entries import shown_entries
from tfg_dialect.exporters.pictures.value_labels import ValueLabels
from tfg_dialect.forms.plain_form import plain_view
from tfg_dialect.forms.stand_ins import STANDS_FOR, foreign_text
from tfg_dialect.ir.attributes import function_attributes
from tfg_dialect.ir.base_ops import GetResultOp, TfgOp
from tfg_dialect.ir.foreign import foreign_name
from tfg_dialect.ir.library import gradients_of, registered_gradients_of
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp, Parameter
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.types import dtype_of, element_type, is_control
from tfg_dialect.model.interface import EntryPoint, stated_interface
from tfg_dialect.semantics.analysis.calls import referenced_names
from tfg_dialect.semantics.analysis.routes import routes_of
from tfg_dialect.syntax.printer import TfgPrinter

__all__ = [
    "ARGUMENT",
    "CONTROL_EDGE",
    "ENTRY_PREFIX",
    "RESULT",
    "SHOWN_ELEMENTS",
    "Box",
    "BoxPart",
    "Callee",
    "Diagram",
    "Edge",
    "attribute_text",
    "diagrams_of",
    "printable",
]

CONTROL_EDGE = "^"
ARGUMENT, RESULT = "argument", "result"
"""What the boxes of a function's parameters have in place of an op."""
ENTRY_PREFIX = "entry "
"""How the attributes start that stand for the graph's entry points."""
_MAX_TEXT = 300
SHOWN_ELEMENTS = 8


class Edge(NamedTuple):
    source: str
    port: str
    """`CONTROL_EDGE`, an index, or the name of an output whose index is not known."""
    label: str = ""

    def __str__(self) -> str:
        if self.port == CONTROL_EDGE:
            return f"^{self.source}"
        return self.source if self.port == "0" else f"{self.source}:{self.port}"


class BoxPart(StrEnum):
    """What a box is to someone who reads the model."""

    INPUT = "input"
    OUTPUT = "output"
    WEIGHT = "weight"
    """A constant, a variable or another resource, or a copy or read of one."""
    COMPUTATION = "computation"


class Callee(NamedTuple):
    function: str
    attribute: str
    """The attribute that names the function. It is empty for a call by name."""
    first_input: int | None
    """The input that becomes the first argument, if the inputs are passed on one for one."""


@dataclass
class Box:
    """A node, or a function's argument or result."""

    name: str
    op_type: str
    edges: list[Edge] = field(default_factory=list)
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    """The device is among them."""
    defaults: Mapping[str, Attribute] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)
    input_names: list[str] = field(default_factory=list)
    callees: list[Callee] = field(default_factory=list)
    parameter: tuple[int, str] | None = None
    """The index and the name of the argument or result that it stands for."""
    is_handle: bool = False
    """Whether it has no inputs and stands for a resource, such as a variable or a lookup table."""
    part: BoxPart = BoxPart.COMPUTATION
    is_setup: bool = False
    """Whether it only serves the saver, an initializer or the like. `assign_parts` sets this and `part`."""

    @property
    def data_edges(self) -> list[Edge]:
        return [edge for edge in self.edges if edge.port != CONTROL_EDGE]


@dataclass
class Diagram:
    """The graph or a function. Its boxes are in topological order."""

    function: str | None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    boxes: dict[str, Box] = field(default_factory=dict)
    entries: list[EntryPoint] = field(default_factory=list)
    """The ways to run the graph, with the main one first."""

    @property
    def arguments(self) -> list[Box]:
        return [box for box in self.boxes.values() if box.op_type == ARGUMENT]

    @property
    def title(self) -> str:
        return "graph" if self.function is None else f"function '{self.function}'"


def printable(text: str) -> str:
    """Control characters become escapes. Other text stays as it is."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def attribute_text(attribute: Attribute) -> str:
    """Short enough for one line."""
    if isinstance(attribute, TensorAttr):
        text = f"{attribute.dtype}{list(attribute.shape)}"
        if attribute.is_readable:
            first = ", ".join(map(str, np.asarray(attribute.numpy().flat[:SHOWN_ELEMENTS])))
            text += f" {first}{', ...' * (attribute.size > SHOWN_ELEMENTS)}"
    else:
        TfgPrinter(stream := StringIO(), SHOWN_ELEMENTS).print_attribute(attribute)
        text = stream.getvalue()
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}..."


def diagrams_of(module: ModuleOp, *, with_shapes: bool = True, with_entries: bool = False) -> list[Diagram]:
    """Regions appear as the functions that they are exported as."""
    outside = _top_level_diagrams(module)
    module = plain_view(module)
    labels = ValueLabels(module, infer_shapes=with_shapes)
    diagrams = [_DiagramBuilder(module, body, labels).diagram for body in bodies_of(module)]
    for diagram in diagrams:
        if diagram.function is None:
            diagram.entries = shown_entries(module) if with_entries else []
            _note_entries(module, diagram)
    _note_gradients(module, diagrams)
    return diagrams + outside


def _note_entries(module: ModuleOp, graph: Diagram) -> None:
    """The stated entry points are attributes too, so that a difference shows when one changes."""
    for entry in stated_interface(module).entries:
        ports = [f"{p.key}={p.tensor}".lstrip("=") for p in (*entry.feeds, *entry.fetches)]
        ports.insert(len(entry.feeds), "->")
        graph.attributes[ENTRY_PREFIX + entry.name] = to_attribute(" ".join([*ports, *entry.targets]))


def _top_level_diagrams(module: ModuleOp) -> list[Diagram]:
    """A foreign op beside the graph appears as a function with one box, which has its text."""
    names, diagrams = NameScope(functions_of(module)), list[Diagram]()
    for op in module.ops:
        if not isinstance(op, TfgOp):
            symbol, kind = op.get_attr_or_prop("sym_name"), foreign_name(op)
            name = names.fresh(symbol.data if isinstance(symbol, StringAttr) else kind)
            box = Box(name, kind, attributes={STANDS_FOR: StringAttr(foreign_text(op))})
            diagrams.append(Diagram(name, boxes={name: box}))
    return diagrams


def _note_gradients(module: ModuleOp, diagrams: list[Diagram]) -> None:
    """A function states its own gradient. The library's other pairs show on the gradient function."""
    by_name = {diagram.function: diagram for diagram in diagrams}
    pairs = [(f"(gradient of {op})", g) for op, g in gradients_of(module) if op not in by_name]
    pairs += [(f"(registered gradient {key})", g) for key, g in registered_gradients_of(module)]
    for key, gradient in pairs if diagrams else ():
        by_name.get(gradient, diagrams[0]).attributes[key] = StringAttr(gradient)


class _DiagramBuilder:
    def __init__(self, module: ModuleOp, body: BodyOp, labels: ValueLabels) -> None:
        self._module, self._names, self._labels = module, EdgeNames(body), labels
        self._arguments: list[str] = []
        self.diagram = Diagram(body.sym_name if isinstance(body, FuncOp) else None, dict(body.attributes))
        if isinstance(body, GraphOp):
            self.diagram.attributes["version"] = body.properties["version"]
        if isinstance(body, FuncOp):
            own = ("generic", "is_stateful", "gradient")
            self.diagram.attributes |= {key: body.properties[key] for key in own if key in body.properties}
            resource_ids = body.resource_ids
            for index, (argument, value) in enumerate(zip(body.arguments, body.argument_values, strict=True)):
                box = self._parameter(ARGUMENT, index, argument)
                box.outputs, box.is_handle = [labels.type_text(value)], dtype_of(value) == DType.RESOURCE
                if index in resource_ids:
                    box.attributes = {**box.attributes, "(resource id)": to_attribute(resource_ids[index])}
                self._arguments.append(box.name)
        for node in topological_order(body.block):
            if isinstance(node, NodeOp):
                self._node(node)
        if isinstance(body, FuncOp):
            for index, (result, value) in enumerate(zip(body.returns, body.return_op.values, strict=True)):
                self._parameter(RESULT, index, result).edges = [self._edge(value)]
            if controls := body.return_op.controls:
                self._add(Box("control results", RESULT, [*map(self._edge, controls)]))

    def _add(self, box: Box) -> Box:
        self.diagram.boxes[box.name] = box
        return box

    def _parameter(self, kind: str, index: int, parameter: Parameter) -> Box:
        """The space in its name keeps it apart from the nodes."""
        attributes = {key: a for key, a in parameter.attributes.items() if key != "tfg.name"}
        attributes["index"] = to_attribute(index)
        if (dtype := dtype_of(parameter.type)) is not None:
            attributes["dtype"] = element_type(dtype)
        name = parameter.name or str(index)
        return self._add(Box(f"{kind} {name}", kind, attributes=attributes, parameter=(index, name)))

    def _node(self, node: NodeOp) -> None:
        attributes, signature = node.explicit_attributes, node.signature
        if node.device:
            attributes["(device)"] = StringAttr(node.device)
        box = self._add(
            Box(self._names.node(node), node.op_type, [*map(self._edge, node.operands)], attributes)
        )
        box.defaults = signature.defaults if signature else {}
        box.outputs = [*map(self._labels.type_text, node.outputs)]
        slots = node.layout.inputs or ()
        box.input_names = [slot.name for slot in slots] if len(slots) == len(node.inputs) else []
        box.callees = self._callees(node)
        box.is_handle = not node.inputs and [*map(dtype_of, node.outputs)] == [DType.RESOURCE]

    def _callees(self, node: NodeOp) -> list[Callee]:
        if not (names := referenced_names(node)):
            return []
        keys = {
            f.callee: key for key, a in node.explicit_attributes.items() for f in function_attributes([a])
        }
        routes = routes_of(node, self._module)
        followed = routes.functions if routes and not routes.made else ()
        first_inputs = {f.sym_name: len(node.inputs) - len(f.arguments) for f in followed}
        return [Callee(name, keys.get(name, ""), first_inputs.get(name)) for name in dict.fromkeys(names)]

    def _edge(self, value: SSAValue) -> Edge:
        owner = value.owner
        if isinstance(owner, GetResultOp):
            position = "" if owner.position is None else owner.position
            return Edge(self._edge(owner.source).source, f"{owner.output}:{position}".strip(":"))
        if isinstance(value, BlockArgument):
            source, port = self._arguments[value.index // 2], "0"
        else:
            assert isinstance(owner, NodeOp)
            source, port = self._names.node(owner), str(getattr(value, "index", 0))
        if is_control(value):
            return Edge(source, CONTROL_EDGE)
        return Edge(source, port, self._labels.shape_text(value))
