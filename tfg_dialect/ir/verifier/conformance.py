"""Whether a node's types and attributes are ones that its signature allows, as TensorFlow checks on import."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, IntegerAttr
from xdsl.ir import Attribute, OpResult, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import did_you_mean
from tfg_dialect.ir.attributes import PlaceholderAttr
from tfg_dialect.ir.lookup import scope_of
from tfg_dialect.ir.node import NodeOp, attribute_key
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.signatures import AttrSpec, Signature, Slot
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, FunctionBoundary
from tfg_dialect.ir.types import dtype_of, element_type

__all__ = ["Fault", "broken_constraint", "conformance_faults"]


class Fault(NamedTuple):
    message: str
    harmless_attribute: str | None = None
    """Set if the fault is an unknown attribute, or a missing one that only repeats what the values tell."""


def conformance_faults(node: NodeOp, signature: Signature) -> Iterator[Fault]:
    """The number of operands and the kinds of the attributes must have been verified."""
    attributes: Mapping[str, Attribute] = node.attributes
    for key in attributes:
        if key not in signature.attrs and not key.startswith(("_", "tfg.")):
            yield Fault(f"{signature.name} has no attribute '{key}'{did_you_mean(key, signature.attrs)}", key)
    if missing := [name for name in signature.required_attrs if attribute_key(name) not in attributes]:
        for name in missing:
            yield Fault(f"attribute '{name}' is missing", name if name in signature.layout_attrs else None)
        attributes = {**_implied_types(node, signature), **attributes}
    for name, spec in signature.constrained_attrs.items():
        if name in attributes and (complaint := broken_constraint(attributes[name], spec)):
            yield Fault(f"attribute '{name}' {complaint}")
    for name, spec in signature.attrs.items():
        if name in attributes and (complaint := _unusable(attributes[name], spec, node)):
            yield Fault(f"attribute '{name}' {complaint}")
    slots, inputs = signature.layout(attributes).inputs or (), node.inputs
    if len(slots) == len(inputs):  # Otherwise an operand stands for a whole list.
        for slot, value in zip(slots, inputs, strict=True):
            if complaint := _mismatch(value, slot, signature):
                yield Fault(complaint)
    if node.has_trait(Constant) and type(tensor := attributes.get("value")) is TensorAttr:
        stated = dtype_of(node.results[0])
        if stated is not None and stated.base != tensor.dtype.base:
            yield Fault(f"its value is {tensor.dtype}, but its result is {stated}")


def _implied_types(node: NodeOp, signature: Signature) -> dict[str, Attribute]:
    """The type attributes that the first operand of each would give."""
    implied: dict[str, Attribute] = {}
    if not any(arg.is_list for arg in signature.inputs):
        for arg, value in zip(signature.inputs, node.inputs, strict=False):
            dtype = dtype_of(value)
            if arg.type_attr in signature.required_attrs and dtype is not None:
                implied.setdefault(arg.type_attr, element_type(dtype.base))
    return implied


def broken_constraint(attribute: Attribute, spec: AttrSpec) -> str | None:
    items = attribute.data if type(attribute) is ArrayAttr else (attribute,)
    if any(type(item) is PlaceholderAttr for item in items):
        return None
    if spec.minimum is not None:
        if type(attribute) is ArrayAttr and len(items) < spec.minimum:
            return f"has {len(items)} items, but needs at least {spec.minimum}"
        if type(attribute) is IntegerAttr and attribute.value.data < spec.minimum:
            return f"is {attribute.value.data}, but must be at least {spec.minimum}"
    if isinstance(spec.allowed, ArrayAttr) and spec.allowed.data:
        allowed_ids = set(map(id, spec.allowed.data))  # Types are shared objects, and slow to compare.
        for item in items:
            if id(item) not in allowed_ids and to_python(item) not in (allowed := to_python(spec.allowed)):
                verb = "holds" if type(attribute) is ArrayAttr else "is"
                return (
                    f"{verb} {_shown(to_python(item))}, but must be one of {', '.join(map(_shown, allowed))}"
                )
    return None


def _unusable(attribute: Attribute, spec: AttrSpec, node: NodeOp) -> str | None:
    """What no op allows."""
    if type(attribute) is PlaceholderAttr:
        scope = scope_of(node)
        return None if scope is None or scope.is_generic else "is a placeholder, outside a generic function"
    if "type" in spec.kind and spec.allowed is None and not node.has_trait(FunctionBoundary):
        for dtype in map(dtype_of, attribute.data if type(attribute) is ArrayAttr else (attribute,)):
            if dtype is not None and (dtype.is_ref or dtype is DType.INVALID):
                return f"has the type {dtype}, which no attribute may have"
    return None


def _shown(value: object) -> str:
    return repr(value) if isinstance(value, str) else str(value)


def _mismatch(value: SSAValue, slot: Slot, signature: Signature) -> str | None:
    given = dtype_of(value)
    is_right_type = given is None or slot.dtype is None or given.base == slot.dtype
    if is_right_type and not (slot.is_ref and _is_surely_no_reference(value)):
        return None
    arg = next(arg for arg in signature.inputs if arg.name == slot.name)
    name = f"input '{slot.name}:{slot.position}'" if arg.is_list else f"input '{slot.name}'"
    if is_right_type:
        return f"{name} must be a reference to a variable"
    attribute = arg.type_attr or arg.type_list_attr
    source = f"attribute '{attribute}' makes it" if attribute else "must be"
    return f"{name} is {given}, but {source} {slot.dtype}"


def _is_surely_no_reference(value: SSAValue) -> bool:
    if not isinstance(value, OpResult) or not isinstance(value.op, NodeOp):
        return False
    slots = value.op.layout.outputs or ()
    return value.index < len(slots) and slots[value.index].dtype is not None and not slots[value.index].is_ref
