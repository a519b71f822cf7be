"""Imports the signature and attributes of a FunctionDef as a function with an empty body."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attribute_protos import AttrDecoder, decode_full_type, decode_shape, encode_shape
from tfg_dialect.ir.attributes import FullTypeAttr, name_attr
from tfg_dialect.ir.embedding import embed, without
from tfg_dialect.ir.library import EXTRAS, HAS_ARG_ATTRS
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.types import element_type, tensor_type
from tfg_dialect.proto.schemas import Proto

__all__ = ["FunctionDeclarer"]

_MAY_BE_PLACEHOLDER = re.compile(rb"\x12[\x80-\xff]*[\x00-\x7f]\x4a")
"""On the wire: the value of a map entry, its length, and the tag of `AttrValue.placeholder`."""
_TEXT_FIELDS = ("name", "description", "type_attr", "number_attr", "type_list_attr")


class FunctionDeclarer:
    """One serves a whole library, whose functions repeat each other's parameters."""

    def __init__(self, decode: AttrDecoder) -> None:
        self._decode = decode
        self._parameters: dict[tuple[bytes, bool], Parameter] = {}

    def declare(self, function_def: Proto) -> FuncOp:
        signature, generic = function_def.signature, _is_generic(function_def)
        arguments = [self._parameter(arg, generic) for arg in signature.input_arg]
        for index, entry in function_def.arg_attr.items():
            if index < len(arguments):
                attributes = _prefixed(entry.attr, self._decode) or {HAS_ARG_ATTRS: UnitAttr()}
                arguments[index] = Parameter(
                    arguments[index].type, {**arguments[index].attributes, **attributes}
                )
        results = [self._parameter(arg, generic) for arg in signature.output_arg]
        function = FuncOp(signature.name, arguments, results, generic=generic)
        _import_attributes(function_def, function, self._decode)
        return function

    def _parameter(self, arg: Proto, generic: bool) -> Parameter:
        key = arg.SerializeToString(), generic
        if key not in self._parameters:
            self._parameters[key] = _parameter(arg, generic)
        return self._parameters[key]


def _import_attributes(function_def: Proto, function: FuncOp, decode: AttrDecoder) -> None:
    signature = function_def.signature
    function.attributes = _prefixed(function_def.attr, decode)
    if signature.attr:
        declarations = {attr.name: _declaration(attr, decode) for attr in signature.attr}
        function.attributes["tfg.func_attrs"] = DictionaryAttr(declarations)
    if signature.description:
        function.properties["description"] = StringAttr(signature.description)
    if signature.is_stateful:
        function.properties["is_stateful"] = UnitAttr()
    function.resource_ids = dict(function_def.resource_arg_unique_id)
    if (extras := _extras(function_def)).ByteSize():
        function.attributes[EXTRAS] = embed(extras)


def _prefixed(values: Mapping[str, Proto], decode: AttrDecoder) -> dict[str, Attribute]:
    return {f"tf.{name}": decode(values[name]) for name in sorted(values)}


def _has_placeholder(value: Proto) -> bool:
    kind = value.WhichOneof("value")
    if kind not in ("func", "list"):
        return kind == "placeholder"
    functions = [value.func] if kind == "func" else value.list.func
    return any(_has_placeholder(nested) for function in functions for nested in function.attr.values())


def _is_generic(function_def: Proto) -> bool:
    signature = function_def.signature
    if any(
        arg.type_attr or arg.number_attr or arg.type_list_attr
        for arg in [*signature.input_arg, *signature.output_arg]
    ):
        return True
    # This is much quicker than the search below.
    if not _MAY_BE_PLACEHOLDER.search(function_def.SerializeToString()):
        return False
    return any(
        _has_placeholder(value) for node_def in function_def.node_def for value in node_def.attr.values()
    )


def _dtype(number: int) -> DType:
    try:
        return DType(number)
    except ValueError:
        raise TfgError(f"its signature has the type number {number}, which is not known") from None


def _parameter(arg: Proto, generic: bool) -> Parameter:
    attributes: dict[str, Attribute] = {
        f"tfg.{field}": name_attr(getattr(arg, field)) for field in _TEXT_FIELDS if getattr(arg, field)
    }
    if not arg.name:
        raise TfgError("an argument or result has no name")
    if generic and arg.type:
        attributes["tfg.type"] = element_type(_dtype(arg.type))
    if arg.is_ref:
        attributes["tfg.is_ref"] = UnitAttr()
    if arg.HasField("experimental_full_type"):
        attributes["tfg.experimental_full_type"] = FullTypeAttr(decode_full_type(arg.experimental_full_type))
    held = [_held_type(handle.SerializeToString(), type(handle)) for handle in arg.handle_data]
    is_plain = all(type_ is not None for type_ in held)
    if held and is_plain:
        attributes["tfg.handle_data"] = ArrayAttr(filter(None, held))
    if not is_plain or len(UnknownFieldSet(arg)):
        spelled = [*_TEXT_FIELDS, "type", "is_ref", "experimental_full_type"]
        if is_plain:
            spelled.append("handle_data")
        attributes[EXTRAS] = embed(without(arg, *spelled))
    return Parameter(tensor_type(None if generic or not arg.type else _dtype(arg.type)), attributes)


@lru_cache(maxsize=1024)
def _held_type(encoded: bytes, handle_class: Any) -> Attribute | None:
    """The tensor type for an entry of `handle_data`, if that says all that the entry does."""
    handle = handle_class.FromString(encoded)
    shape, again = decode_shape(handle.shape), handle_class(dtype=handle.dtype)
    encode_shape(shape.of(shape.shape), again.shape)
    return tensor_type(_dtype(handle.dtype), shape.shape) if again == handle else None


def _declaration(attr: Proto, decode: AttrDecoder) -> DictionaryAttr:
    entries: dict[str, Attribute] = {}
    for field in ("allowed_values", "default_value"):
        if attr.HasField(field):
            entries[field] = decode(getattr(attr, field))
    if attr.description:
        entries["description"] = StringAttr(attr.description)
    entries["function_type"] = StringAttr(attr.type)
    if attr.has_minimum:
        entries["minimum"] = to_attribute(attr.minimum)
    return DictionaryAttr(entries)


def _extras(function_def: Proto) -> Proto:
    extras = without(function_def, "node_def", "attr", "resource_arg_unique_id", "control_ret")
    for index in range(len(function_def.signature.input_arg)):
        if index in extras.arg_attr:
            del extras.arg_attr[index]
    for result in function_def.signature.output_arg:
        if result.name in extras.ret:
            del extras.ret[result.name]
    for field in ("name", "input_arg", "output_arg", "control_output", "attr", "description", "is_stateful"):
        extras.signature.ClearField(field)
    if not extras.signature.ByteSize():
        extras.ClearField("signature")
    return extras
