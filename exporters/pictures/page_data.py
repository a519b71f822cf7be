"""What the script of the HTML page is told, as JSON values. `viewer/model.js` reads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.ir import Attribute

from tfg_dialect.exporters.pictures.changes import Change, Comparison
from tfg_dialect.exporters.pictures.diagram import (
    ENTRY_PREFIX,
    Box,
    BoxPart,
    Diagram,
    attribute_text,
    printable,
)
from tfg_dialect.exporters.pictures.parts import main_diagram
from tfg_dialect.exporters.pictures.scopes import Leaf, Scope, scope_tree
from tfg_dialect.model.interface import MODEL_ROLES, EntryPoint, Port

__all__ = ["page_data"]

_Json = dict[str, Any]
_Indices = Mapping[str | None, int]


def page_data(comparisons: Sequence[Comparison]) -> _Json:
    """Boxes and bodies refer to each other by their indices."""
    comparisons = comparisons or [Comparison(Diagram(None))]
    bodies = {comparison.diagram.function: index for index, comparison in enumerate(comparisons)}
    main = main_diagram([comparison.diagram for comparison in comparisons])
    return {"main": bodies[main.function], "bodies": [_body(c, bodies) for c in comparisons]}


def _without_blanks(**fields: Any) -> _Json:
    """A page has up to hundreds of thousands of nodes, so what a node lacks is left out."""
    return {key: value for key, value in fields.items() if value}


def _facts(attributes: Mapping[str, Attribute], change: Change | None) -> _Json:
    return _without_blanks(
        attributes=[[printable(key), attribute_text(value)] for key, value in attributes.items()],
        change=change and change.kind,
        details=change and [*map(printable, change.details)],
    )


def _body(comparison: Comparison, bodies: _Indices) -> _Json:
    diagram = comparison.diagram
    indices: _Indices = {name: index for index, name in enumerate(diagram.boxes)}
    attributes = {key: a for key, a in diagram.attributes.items() if not key.startswith(ENTRY_PREFIX)}
    return {
        "function": diagram.function and printable(diagram.function),
        "nodes": [_node(box, comparison, indices, bodies) for box in diagram.boxes.values()],
        "tree": _member(scope_tree(comparison), indices),
        "entries": [_entry(entry, indices) for entry in diagram.entries],
        **_facts(attributes, comparison.own),
    }


def _node(box: Box, comparison: Comparison, indices: _Indices, bodies: _Indices) -> _Json:
    gained = set(comparison.gained_edges(box.name))
    edges = [(edge, "added" if edge in gained else "") for edge in box.edges]
    edges += [(edge, "removed") for edge in comparison.lost_edges(box.name)]
    return _without_blanks(
        name=printable(box.name),
        op=printable(box.op_type),
        part=box.part != BoxPart.COMPUTATION and box.part,
        isSetup=box.is_setup,
        parameter=box.parameter and [box.parameter[0], printable(box.parameter[1])],
        edges=[[indices[edge.source], printable(edge.port), edge.label, change] for edge, change in edges],
        inputNames=len({*box.input_names}) > 1 and [*map(printable, box.input_names)],
        outputs=box.outputs,
        calls=[
            [bodies[callee.function], printable(callee.attribute), callee.first_input]
            for callee in box.callees
            if callee.function in bodies
        ],
        **_facts(box.attributes, comparison.changes.get(box.name)),
    )


def _member(member: Scope | Leaf, indices: _Indices) -> _Json | list[Any]:
    if isinstance(member, Leaf):
        return [indices[member.name], printable(member.label)]
    members = [_member(inner, indices) for inner in member.members]
    return {"label": printable(member.label), "kind": member.kind, "members": members}


def _entry(entry: EntryPoint, indices: _Indices) -> _Json:
    def ports(listed: Sequence[Port]) -> list[list[Any]]:
        known = (port for port in listed if port.tensor.node in indices)
        return [[indices[port.tensor.node], port.tensor.port, printable(port.key)] for port in known]

    return {
        "name": printable(entry.name),
        "role": entry.role,
        "isModel": entry.role in MODEL_ROLES,
        "feeds": ports(entry.feeds),
        "fetches": ports(entry.fetches),
        "targets": [indices[name] for name in entry.targets if name in indices],
    }
