"""Tells a model's inputs, outputs, weights and setup from its computation, and finds where that is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from xdsl.traits import OpTrait

from tfg_dialect.exporters.pictures.diagram import ARGUMENT, RESULT, Box, BoxPart, Diagram
from tfg_dialect.exporters.pictures.entries import runs_the_model
from tfg_dialect.ir.node import node_class
from tfg_dialect.ir.order import post_order, reachable
from tfg_dialect.ir.traits import (
    AssignsVariable,
    Constant,
    Copy,
    DoesNothing,
    PartitionedCall,
    ReadsVariable,
    Restores,
    Variable,
)
from tfg_dialect.model.interface import MODEL_ROLES, Role

__all__ = ["assign_parts", "has_trait", "main_diagram"]


def has_trait(box: Box, *traits: type[OpTrait]) -> bool:
    return any(map(node_class(box.op_type).has_trait, traits))


def assign_parts(diagrams: Sequence[Diagram]) -> None:
    """Sets `part` and `is_setup` on every box. An argument is a weight if all calls pass a weight for it."""
    by_name = {diagram.function: diagram for diagram in diagrams}
    gets_weights: dict[tuple[str | None, int], bool] = {}

    def callees(function: str | None) -> list[str | None]:
        boxes = by_name[function].boxes.values()
        return [callee.function for box in boxes for callee in box.callees if callee.function in by_name]

    for function in reversed(post_order(by_name, callees)):
        diagram = by_name[function]
        for index, box in enumerate(diagram.arguments):
            box.part = (
                BoxPart.WEIGHT if box.is_handle or gets_weights.get((function, index)) else BoxPart.INPUT
            )
        _mark_ends(diagram)
        _mark_weights(diagram)
        _mark_setup(diagram)
        for key, is_weight in _passed_arguments(diagram):
            gets_weights[key] = is_weight and gets_weights.get(key, True)


def _passed_arguments(diagram: Diagram) -> Iterator[tuple[tuple[str, int], bool]]:
    """The function and the index of each argument that the diagram's calls pass, and whether it is a weight."""
    for box in diagram.boxes.values():
        # A loop's counter starts as a constant too, so only a plain call passes a weight on.
        is_plain = _is_plain_call(box)
        for callee in box.callees:
            for index, edge in enumerate(box.data_edges[callee.first_input or 0 :]):
                yield (callee.function, index), is_plain and diagram.boxes[edge.source].part == BoxPart.WEIGHT


def _is_plain_call(box: Box) -> bool:
    if len(box.callees) != 1 or box.callees[0].first_input is None:
        return False
    return has_trait(box, PartitionedCall) or box.callees[0].function == box.op_type


def _named(diagram: Diagram, names: Iterable[str]) -> list[str]:
    return [name for name in names if name in diagram.boxes]


def _mark_ends(diagram: Diagram) -> None:
    entries = [entry for entry in diagram.entries if entry.role in MODEL_ROLES]
    results = [name for name, box in diagram.boxes.items() if box.op_type == RESULT and box.data_edges]
    for name in [*results, *_named(diagram, (root for entry in entries for root in entry.roots))]:
        diagram.boxes[name].part = BoxPart.OUTPUT
    for name in _named(diagram, (feed.tensor.node for entry in entries for feed in entry.feeds)):
        diagram.boxes[name].part = BoxPart.INPUT


def _mark_weights(diagram: Diagram) -> None:
    for box in diagram.boxes.values():
        if box.part != BoxPart.COMPUTATION:
            continue
        of_weight = len(box.edges) == 1 and diagram.boxes[box.edges[0].source].part == BoxPart.WEIGHT
        is_source = box.is_handle or has_trait(box, Constant, Variable)
        if is_source or (of_weight and has_trait(box, Copy, ReadsVariable)):
            box.part = BoxPart.WEIGHT


def _needed(diagram: Diagram, names: Iterable[str]) -> set[str]:
    return reachable(names, lambda name: (edge.source for edge in diagram.boxes[name].edges))


def _mark_setup(diagram: Diagram) -> None:
    """The model is its outputs, all that depends on its inputs (so training too), and what these need."""
    boxes = diagram.boxes
    if diagram.function is not None:
        return
    users: dict[str, list[str]] = {name: [] for name in boxes}
    for name, box in boxes.items():
        for edge in box.edges:
            users[edge.source].append(name)
    inputs, outputs = (
        [n for n in boxes if boxes[n].part == part] for part in (BoxPart.INPUT, BoxPart.OUTPUT)
    )
    model = _needed(diagram, [*reachable(inputs, users.__getitem__), *outputs])
    rest = [box for name, box in boxes.items() if name not in model]
    is_stated = any(entry.role in (Role.SAVER, Role.INITIALIZER) for entry in diagram.entries)
    # The rest of a graph that has no saver and no initializer is just more of the graph.
    if model and (is_stated or any(has_trait(box, Restores, AssignsVariable) for box in rest)):
        for box in rest:
            box.is_setup = True


def main_diagram(diagrams: Sequence[Diagram]) -> Diagram:
    """Where the model computes. A SavedModel's signature only calls a function, which often only calls another."""
    by_name = {diagram.function: diagram for diagram in diagrams}
    called = {callee.function for d in diagrams for box in d.boxes.values() for callee in box.callees}
    uncalled = [diagram for diagram in diagrams if diagram.function not in called and diagram.boxes]
    diagram = by_name[None] if None in by_name and by_name[None].boxes else (uncalled or diagrams)[0]
    seen = {diagram.function}
    while (function := _only_call(diagram)) in by_name and function not in seen:
        seen.add(function)
        diagram = by_name[function]
    return diagram


def _only_call(diagram: Diagram) -> str | None:
    """The function that does all the work of this diagram, or else the diagram's own name."""
    names: Iterable[str] = diagram.boxes
    if diagram.entries and runs_the_model(diagram.entries[0]):
        names = _needed(diagram, _named(diagram, diagram.entries[0].roots))
    working = [
        box
        for box in map(diagram.boxes.__getitem__, names)
        if box.part not in (BoxPart.INPUT, BoxPart.WEIGHT)
        and box.op_type not in (ARGUMENT, RESULT)
        and not has_trait(box, Copy, DoesNothing)
    ]
    return (
        working[0].callees[0].function
        if len(working) == 1 and _is_plain_call(working[0])
        else diagram.function
    )
