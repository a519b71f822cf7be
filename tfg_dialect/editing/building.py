"""Makes a node from an op name and operands, and works out its type attributes and results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from xdsl.ir import Attribute, Operation, SSAValue

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.module import body_of
from tfg_dialect.ir.node import TOLERATED, NodeOp, attribute_key, node_class
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.signatures import Signature, tensorflow_op_names
from tfg_dialect.ir.types import CONTROL, OPAQUE, dtype_of
from tfg_dialect.ir.uses import apparent_dtype, producer
from tfg_dialect.ir.verifier.malformed import tolerate_attributes

__all__ = ["Input", "copy_op_for", "make_node", "value_of"]

Input: TypeAlias = "SSAValue | NodeOp | Sequence[SSAValue | NodeOp]"
"""A value, a node that stands for its first output, or a list of those for a list input."""


def value_of(source: SSAValue | NodeOp) -> SSAValue:
    if isinstance(source, SSAValue):
        return source
    if not source.outputs:
        raise TfgError(f"{source.describe()} has no output")
    signature = source.signature
    if signature is not None and signature.outputs and source.is_bundled:
        return source.result(signature.outputs[0].name)
    return source.outputs[0]


def copy_op_for(count: int) -> str:
    """The op that passes on so many values and does nothing else."""
    if count == 0:
        return "NoOp"
    return "Identity" if count == 1 else "IdentityN"


def make_node(
    place: Operation,
    op_type: str,
    inputs: Sequence[Input] = (),
    attrs: Mapping[str, Any] | None = None,
    controls: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] | None = None,
) -> NodeOp:
    """A nameless node for the body that `place` is, or is in. It is not inserted.

    `result_types` are those of the data results. An op without a known signature needs them.
    """
    signature = find_signature(place, op_type)
    groups = [[value_of(i)] if isinstance(i, SSAValue | NodeOp) else [*map(value_of, i)] for i in inputs]
    operands = [value for group in groups for value in group]
    kinds = {name: spec.kind for name, spec in signature.attrs.items()} if signature else {}
    attributes = {attribute_key(k): to_attribute(v, kinds.get(k, "")) for k, v in (attrs or {}).items()}
    if signature is not None:
        _infer_attributes(signature, groups, attributes)

    body = place if isinstance(place, FuncOp) else body_of(place)
    if result_types is not None:
        types = (*result_types, CONTROL)
    elif isinstance(body, FuncOp) and body.is_generic:
        types = (OPAQUE, CONTROL)
    elif signature is None:
        hint = did_you_mean(op_type, tensorflow_op_names())
        raise TfgError(f"the signature of '{op_type}' is not known, so it needs result_types{hint}")
    elif (layout := signature.layout(attributes)).outputs is None:
        missing = [name for name in signature.layout_attrs if name not in attributes]
        raise TfgError(f"the number of results of {op_type} depends on the attributes {missing}")
    else:
        types = layout.result_types
    node = node_class(op_type)(types, attributes)
    node.connect([*operands, *dict.fromkeys(controls)])
    if signature is not None and any(map(_is_untyped_by_a_fault, operands)):
        tolerate_attributes(node, (name for name in signature.layout_attrs if name not in attributes))
    return node


def _is_untyped_by_a_fault(value: SSAValue) -> bool:
    """The input lacked the type attribute of its node, so a pass that uses the value cannot know it either."""
    node = producer(value)
    return node is not None and TOLERATED in node.attributes and dtype_of(value) is None


def _infer_attributes(
    signature: Signature, groups: list[list[SSAValue]], attributes: dict[str, Attribute]
) -> None:
    lists = [index for index, arg in enumerate(signature.inputs) if arg.is_list]
    if len(groups) != len(signature.inputs) and len(lists) == 1:  # The one list may be given flat.
        flat = [value for group in groups for value in group]
        start, end = lists[0], len(flat) - (len(signature.inputs) - 1 - lists[0])
        groups = [*([value] for value in flat[:start]), flat[start:end], *([value] for value in flat[end:])]
    if len(groups) != len(signature.inputs):
        return
    for arg, group in zip(signature.inputs, groups, strict=True):
        dtypes = [apparent_dtype(value) for value in group]
        inferred: dict[str, Any] = {arg.number_attr: len(group)}
        if None not in dtypes:
            inferred |= {arg.type_list_attr: dtypes} | ({arg.type_attr: dtypes[0]} if dtypes else {})
        for name, value in inferred.items():
            if name and name not in attributes:
                attributes[name] = to_attribute(value)
