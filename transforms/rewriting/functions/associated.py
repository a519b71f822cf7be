"""The functions that a node needs in order to run, and how to give it others."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr
from xdsl.ir import Attribute

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.library import gradients_of, set_gradients
from tfg_dialect.ir.module import function_named
from tfg_dialect.ir.node import NodeOp, attribute_key, node_class
from tfg_dialect.ir.traits import NeverRunsFunctions, PartitionedCall, RemembersFunction, SymbolicGradient
from tfg_dialect.semantics.analysis.calls import resolve_call

__all__ = ["AssociatedFunction", "Association", "associated_functions", "rewrite_associated_function"]


class Association(StrEnum):
    """How a node needs a function: it calls it, differentiates it, or names it in an attribute."""

    CALL = "call"
    GRADIENT = "gradient"
    ATTRIBUTE = "attribute"


class AssociatedFunction(NamedTuple):
    """The function `name`, which a node needs in the way that `kind` says, and the `attributes` for it.

    `attribute_name` is the node's attribute that names it, and `position` its place in a list, such as the
    branches of a Case. For a gradient, `name` is the function that is differentiated.
    """

    kind: Association
    name: str
    attributes: Mapping[str, Attribute]
    attribute_name: str = ""
    position: int | None = None


def associated_functions(node: NodeOp) -> list[AssociatedFunction]:
    """The functions that `node` needs. XlaHostCompute has none: its function serves only shape inference."""
    if not node.has_trait(PartitionedCall) and (call := resolve_call(node)) is not None:
        return [AssociatedFunction(Association.CALL, node.op_type, call.attributes)]
    if node.has_trait(NeverRunsFunctions):
        return []
    kind = Association.GRADIENT if node.has_trait(SymbolicGradient) else Association.ATTRIBUTE
    return [
        AssociatedFunction(kind, item.callee, item.attributes, name, position)
        for name, attribute in sorted(node.explicit_attributes.items())
        for position, item in (
            enumerate(attribute) if isinstance(attribute, ArrayAttr) else [(None, attribute)]
        )
        if isinstance(item, FuncAttr) and (kind == Association.ATTRIBUTE or name == "f")
    ]


def rewrite_associated_function(
    body: Body, node: NodeOp, associated: AssociatedFunction, name: str
) -> NodeOp:
    """Makes `node`, in `body`, use the function `name` in place of the one that is `associated` with it.

    Returns the node, which for a call by name is a new one.
    For a gradient, `name` becomes the library's gradient of the differentiated function.
    """
    module = body.module
    function_named(module, name)
    if associated not in associated_functions(node):
        raise TfgError(f"{node.describe()} has no such associated function '{associated.name}'")
    if associated.kind == Association.CALL:
        attributes = dict(node.attributes)
        call = node_class(name)([result.type for result in node.results], attributes)
        call.node_name = body.fresh_name(name)
        call.connect(node.inputs)
        return body.replace(node, body.insert(call, before=node))
    if associated.kind == Association.GRADIENT:
        set_gradients(module, [*(dict(gradients_of(module)) | {associated.name: name}).items()])
    else:
        key, reference = attribute_key(associated.attribute_name), FuncAttr.of(name, associated.attributes)
        if isinstance(old := node.attributes[key], ArrayAttr):
            reference = ArrayAttr(
                reference if i == associated.position else item for i, item in enumerate(old)
            )
        node.attributes[key] = reference
        if node.has_trait(RemembersFunction):
            node.set_attr("_orig_f", node.attr("_orig_f", associated.name))
    body.mark_modified(node)
    return node
