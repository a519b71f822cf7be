"""Nodes that contradicted their signatures already in the input.

TensorFlow would refuse most of them, but a viewer or a cut should still work. Such a node carries a mark,
which its copies inherit and no output shows. The verifier then excuses the faults that it came with.
"""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, UnitAttr

from tfg_dialect.ir.attributes import text_of
from tfg_dialect.ir.node import MALFORMED, TOLERATED, NodeOp
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.verifier.conformance import conformance_faults

__all__ = [
    "is_exempt",
    "is_malformed",
    "known_faults",
    "malformed_names",
    "mark_listed_nodes",
    "mark_malformed",
    "set_malformed_names",
    "tolerate_attributes",
    "tolerated_attributes",
]

_LISTED = "tfg.malformed"
_WRONG_LAYOUT = UnitAttr()


def is_malformed(node: NodeOp) -> bool:
    """Passes treat such a node like an unknown op. It stops being one when it is repaired."""
    if (mark := node.attributes.get(MALFORMED)) is None:
        return False
    if mark is _WRONG_LAYOUT or (signature := node.signature) is None:
        return True
    return any(fault.harmless_attribute is None for fault in conformance_faults(node, signature))


def is_exempt(node: NodeOp) -> bool:
    """Whether the module lists the node, so that nothing of its signature is verified."""
    return node.attributes.get(MALFORMED) is _WRONG_LAYOUT


def known_faults(node: NodeOp) -> frozenset[str]:
    """The messages of the faults that a malformed node came with."""
    return _strings(node.attributes.get(MALFORMED))


def mark_malformed(node: NodeOp, faults: Iterable[str]) -> None:
    node.attributes[MALFORMED] = to_attribute(sorted(known_faults(node).union(faults)))


def _strings(listed: object) -> frozenset[str]:
    return frozenset(map(text_of, listed)) if isinstance(listed, ArrayAttr) else frozenset()


def tolerated_attributes(node: NodeOp) -> frozenset[str]:
    """Those that the node has but should not, or lacks, without any doubt about what it computes."""
    return _strings(node.attributes.get(TOLERATED))


def tolerate_attributes(node: NodeOp, names: Iterable[str]) -> None:
    node.attributes[TOLERATED] = to_attribute(sorted(tolerated_attributes(node).union(names)))


def malformed_names(module: ModuleOp | None) -> frozenset[str]:
    """The nodes that the module's text lists, since it would otherwise be refused for their wrong layout."""
    return _strings(None if module is None else module.attributes.get(_LISTED))


def set_malformed_names(module: ModuleOp, names: Iterable[str]) -> None:
    module.attributes.pop(_LISTED, None)
    if listed := sorted(set(names)):
        module.attributes[_LISTED] = to_attribute(listed)


def mark_listed_nodes(module: ModuleOp) -> None:
    if names := malformed_names(module):
        for node in nested_nodes(module):
            if node.node_name in names:
                node.attributes[MALFORMED] = _WRONG_LAYOUT
