"""The plain form of a module is what a GraphDef can hold: only nodes, no regions, and every attribute stated."""

from __future__ import annotations

from enum import Flag, auto

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr

from tfg_dialect.forms.consolidation import REGENERATE, restate_attributes
from tfg_dialect.forms.outlining import Outliner
from tfg_dialect.forms.stand_ins import STANDS_FOR, ForeignOp, foreign_text
from tfg_dialect.ir.base_ops import TfgOp
from tfg_dialect.ir.foreign import foreign_ops, refuse_foreign_ops
from tfg_dialect.ir.library import CONSOLIDATED
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.ir.node import LEGACY_CALL
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.xdsl_internals import ops_in

__all__ = ["Form", "exportable_view", "forms_of", "plain_view", "tag_calls", "untag_calls"]


class Form(Flag):
    """The ways in which passes take a module away from the plain form."""

    PLAIN = 0
    REGIONS = auto()
    CONSOLIDATED = auto()
    TAGGED_CALLS = auto()
    LIFTED = auto()
    MIXED = auto()
    """The module holds ops of other dialects."""


def forms_of(module: ModuleOp) -> Form:
    """All but `LIFTED`, which `lifted_function` tells."""
    forms = Form.CONSOLIDATED if CONSOLIDATED in module.attributes else Form.PLAIN
    bodies = bodies_of(module)
    if len(bodies) != len(module.ops):
        forms |= Form.MIXED
    for body in bodies:
        for op in ops_in(body.block):
            if not isinstance(op, TfgOp):
                forms |= Form.MIXED
            elif op.regions or REGENERATE in op.attributes or LEGACY_CALL in op.attributes:
                keys = {key for node in [op, *nested_nodes(op)] for key in node.attributes}
                forms |= Form.REGIONS if op.regions else Form.PLAIN
                forms |= Form.MIXED if op.regions and foreign_ops(op) else Form.PLAIN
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
    """The module itself if it is plain, or else a plain copy.

    In that, a node stands in for each foreign op of a body, and the other foreign ops are left out.
    """
    return _plain_copy(module, forms) if (forms := forms_of(module)) else module


def exportable_view(module: ModuleOp) -> ModuleOp:
    """Like `plain_view`, but a foreign op is an error."""
    if Form.MIXED in (forms := forms_of(module)):
        refuse_foreign_ops(module)
    return _plain_copy(module, forms) if forms else module


def _plain_copy(module: ModuleOp, forms: Form) -> ModuleOp:
    copy = module.clone()
    for op in foreign_ops(copy) if Form.MIXED in forms else ():
        if op.parent is copy.body.block:
            op.detach()
        else:
            text = StringAttr(foreign_text(op))
            ForeignOp(op, 0).stand_in.attributes[STANDS_FOR] = text
    untag_calls(copy)
    if Form.CONSOLIDATED in forms:
        restate_attributes(copy)
    Outliner().outline_all(copy)
    return copy
