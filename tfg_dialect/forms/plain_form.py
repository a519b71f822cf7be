"""The plain form of a module is what a GraphDef can hold: no regions, and every attribute stated."""

from __future__ import annotations

from enum import Flag, auto

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr

from tfg_dialect.forms.consolidation import REGENERATE, restate_attributes
from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.ir.library import CONSOLIDATED
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import LEGACY_CALL
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.signatures import tensorflow_signature

__all__ = ["Form", "forms_of", "plain_view", "tag_calls", "untag_calls"]


class Form(Flag):
    """The ways in which passes take a module away from the plain form."""

    PLAIN = 0
    REGIONS = auto()
    CONSOLIDATED = auto()
    TAGGED_CALLS = auto()
    LIFTED = auto()


def forms_of(module: ModuleOp) -> Form:
    """All but `LIFTED`, which `lifted_function` tells."""
    forms = Form.CONSOLIDATED if CONSOLIDATED in module.attributes else Form.PLAIN
    for body in bodies_of(module):
        for op in body.nodes:
            if op.regions or REGENERATE in op.attributes or LEGACY_CALL in op.attributes:
                keys = {key for node in [op, *nested_nodes(op)] for key in node.attributes}
                forms |= Form.REGIONS if op.regions else Form.PLAIN
                forms |= Form.CONSOLIDATED if REGENERATE in keys else Form.PLAIN
                forms |= Form.TAGGED_CALLS if LEGACY_CALL in keys else Form.PLAIN
    return forms


def tag_calls(module: ModuleOp) -> bool:
    functions, changed = functions_of(module), False
    for node in nested_nodes(module):
        if node.op_type in functions and not node.regions and tensorflow_signature(node.op_type) is None:
            changed |= LEGACY_CALL not in node.attributes
            node.attributes[LEGACY_CALL] = SymbolRefAttr(node.op_type)
    return changed


def untag_calls(module: ModuleOp) -> None:
    for node in nested_nodes(module):
        node.attributes.pop(LEGACY_CALL, None)


def plain_view(module: ModuleOp) -> ModuleOp:
    """The module itself if it is plain, or else a plain copy."""
    if not (forms := forms_of(module)):
        return module
    copy = module.clone()
    untag_calls(copy)
    if Form.CONSOLIDATED in forms:
        restate_attributes(copy)
    Outliner().outline_all(copy)
    return copy
