"""Accepts nodes that contradict their signatures in the input, so that only those which a pass breaks are errors."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.errors import LOG, TfgError
from tfg_dialect.ir.module import bodies_of, body_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.traits import Constant, Copy, ReferenceTwin, V1ControlFlow, WritesVariable
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import (
    is_exempt,
    malformed_names,
    mark_listed_nodes,
    mark_malformed,
    set_malformed_names,
    tolerate_attributes,
)
from tfg_dialect.ir.verifier.nodes import NodeVerifier
from tfg_dialect.ir.verifier.ops import verify_module

__all__ = ["tolerate_faults", "verify_input", "warn_of"]

_MAX_WARNINGS = 10


def verify_input(module: ModuleOp, *, lists_wrong_layouts: bool) -> None:
    """Verifies a module that was just read. A node that TensorFlow would refuse only gets a warning.

    A wrong number of inputs or results, or an attribute of a wrong kind, stays an error unless the module
    lists the node, or `lists_wrong_layouts` adds it to that list.
    """
    mark_listed_nodes(module)
    try:
        verify_module(module)
    except TfgError:
        warnings = _list_wrong_layouts(module) if lists_wrong_layouts else []
        warnings += tolerate_faults(module)
        verify_module(module)
        warn_of(warnings)


def _list_wrong_layouts(module: ModuleOp) -> list[str]:
    names, warnings = set(malformed_names(module)), list[str]()
    for body in bodies_of(module):
        verifier = NodeVerifier()
        for node in body.nodes:
            try:
                verifier.faults_of(node)
            except TfgError as error:
                names.add(node.node_name)
                warnings.append(f"{body.describe()}: {node.describe()}: {error}")
    set_malformed_names(module, names)
    mark_listed_nodes(module)
    return warnings


def tolerate_faults(holder: Operation, *, only_harmless: bool = False) -> list[str]:
    """Marks the nodes in a module or body whose types or attributes are wrong, and says what is wrong."""
    verifier, warnings = NodeVerifier(), list[str]()
    for node in nested_nodes(holder):
        try:
            faults = [] if node.regions or is_exempt(node) else verifier.faults_of(node)
        except (TfgError, KeyError, ValueError):
            continue  # The node or the function that it calls is broken worse, which the verifier reports.
        if not faults or (only_harmless and any(fault.harmless_attribute is None for fault in faults)):
            continue
        if harmless := [fault.harmless_attribute for fault in faults if fault.harmless_attribute is not None]:
            tolerate_attributes(node, harmless)
        if len(harmless) < len(faults):
            mark_malformed(node, (fault.message for fault in faults if fault.harmless_attribute is None))
        body = body_of(node)
        place = f"{body.describe()}: " if body else ""
        messages = "; ".join(fault.message for fault in faults)
        warnings.append(f"{place}{node.describe()}: {messages}{_hint(node)}")
    return warnings


def _hint(node: NodeOp) -> str:
    """TensorFlow's freezer puts constants in the place of variables, and leaves their updates behind."""
    is_update = node.has_trait(WritesVariable) or node.has_trait(ReferenceTwin)
    source = producer(node.inputs[0]) if is_update and node.inputs else None
    if source is not None and any(map(source.has_trait, (Constant, Copy, V1ControlFlow))):
        return " (tfg-freeze{drop-updates=true} drops the updates of frozen variables)"
    return ""


def warn_of(warnings: list[str]) -> None:
    for warning in warnings[:_MAX_WARNINGS]:
        LOG.warning("%s; it is kept as it is", warning)
    if len(warnings) > _MAX_WARNINGS:
        LOG.warning("%d more nodes contradict their signatures", len(warnings) - _MAX_WARNINGS)
