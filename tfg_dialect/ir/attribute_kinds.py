"""The kinds of attributes, as an OpDef spells them."""

from __future__ import annotations

from typing import Any

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute

from tfg_dialect.ir.attribute_protos import field_of, readable_part
from tfg_dialect.ir.attributes import RawAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.python_values import to_python

__all__ = ["ANONYMOUS", "DEFAULT_CONTAINER", "attr_of_kind", "declared_shape", "frame_name_of", "kind_of"]

DEFAULT_CONTAINER = "localhost"
"""What an empty `container` means on one machine."""
ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The shared name by which eager execution asks for a variable that nothing else can find."""
_KINDS = {"s": "string", "i": "int", "f": "float", "b": "bool"}


def kind_of(attribute: Attribute) -> str | None:
    """`list()` for an empty list, and None for what fits any kind."""
    if type(attribute) is StringAttr:
        return "string"
    if type(attribute) is RawAttr:
        return kind_of(readable_part(attribute))
    if type(attribute) is ArrayAttr:
        items = {id(item): item for item in attribute.data}.values()
        return f"list({', '.join(sorted({kind_of(item) or 'placeholder' for item in items}))})"
    field = field_of(attribute)
    return None if field in ("", "placeholder") else _KINDS.get(field, field)


def attr_of_kind(node: NodeOp, name: str, kind: str) -> Any:
    """`node.attr(name)`, or None if it is of another kind.

    The verifier vouches neither for a malformed node, nor for a name that starts with an underscore.
    """
    found = node.attribute(name)
    return to_python(found) if found is not None and kind_of(found) == kind else None


def declared_shape(node: NodeOp) -> Any:
    """The sizes that a placeholder or a variable states, or None."""
    return attr_of_kind(node, "shape", "shape")


def frame_name_of(enter: NodeOp) -> str:
    return attr_of_kind(enter, "frame_name", "string") or ""
