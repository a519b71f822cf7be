from __future__ import annotations

import itertools
import string
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr

from tfg_dialect.forms.lifting import lifted_function
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.library import WHOLE_LISTS
from tfg_dialect.ir.marks import DO_NOT_REMOVE
from tfg_dialect.ir.module import functions_of, graph_of
from tfg_dialect.ir.ops import BodyOp, FuncOp, Parameter
from tfg_dialect.ir.traits import BoundToName
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import malformed_names
from tfg_dialect.model.interface import interface_of, stated_interface
from tfg_dialect.transforms.infrastructure.form_changes import only_in_forms
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.relocation import keep_resource_name, rename_colocation

__all__ = ["CompressNames"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


@dataclass(frozen=True)
class CompressNames(TfgPass):
    """Gives the nodes, arguments and results of functions the shortest possible names.

    The nodes of the graph itself are renamed only if `tfg-lift-graph-to-func` has run. Names in the interface
    and in the signatures of a SavedModel's functions are kept, and so is the name of a node whose behavior
    depends on it. Colocation constraints are updated. A resource that was identified by its node's name
    remains the same resource.
    """

    name = "tfg-name-compress"
    forms = Form.LIFTED

    def run(self, module: ModuleOp) -> bool:
        is_lifted, changed = lifted_function(module) is not None, False
        with only_in_forms(module, Form.PLAIN):
            interface, malformed = stated_interface(module), malformed_names(module)
            sources = (producer(op.source) for op in module.walk() if isinstance(op, GetResultOp))
            fixed = {*interface.functions, *(node.op_type for node in sources if node)}
            for function in functions_of(module).values():
                changed |= _compress(function, malformed, function.sym_name not in fixed)
            if is_lifted:
                changed |= _compress(graph_of(module), malformed | interface_of(module).node_names, False)
        return changed


def _short_names(taken: Collection[str]) -> Iterator[str]:
    """Each starts with a letter and has no punctuation, so it is valid for an argument too."""
    for length in itertools.count():
        for letters in itertools.product(_LETTERS, *[_LETTERS + string.digits] * length):
            if (name := "".join(letters)) not in taken:
                yield name


def _compress(body: BodyOp, kept: Collection[str], with_signature: bool) -> bool:
    kept = {
        *kept,
        *(n.node_name for n in body.nodes if n.has_trait(BoundToName) or DO_NOT_REMOVE in n.attributes),
    }
    parameters = [*body.arguments, *body.returns] if isinstance(body, FuncOp) else []
    renamed = {} if with_signature else {parameter.name: parameter.name for parameter in parameters}
    names = _short_names({*kept, *renamed})
    if isinstance(body, FuncOp) and with_signature:
        arguments, results = (
            [Parameter(p.type, {**p.attributes, "tfg.name": StringAttr(next(names))}) for p in side]
            for side in (body.arguments, body.returns)
        )
        renamed = {old.name: new.name for old, new in zip(body.arguments, arguments, strict=True)}
        body.set_parameters(arguments, results)
        body.return_op.properties["control_ret_attrs"] = ArrayAttr(
            DictionaryAttr({**entry, "tfg.name": StringAttr(next(names))})
            for entry in body.return_op.control_attributes
        )
    body.attributes.pop(WHOLE_LISTS, None)
    for node in body.nodes:
        old = node.node_name
        if old not in kept:
            keep_resource_name(node, node)
            node.node_name = next(names)
        renamed[old] = node.node_name
    for node in body.nodes:
        rename_colocation(node, renamed)
    return any(old != new for old, new in renamed.items())
