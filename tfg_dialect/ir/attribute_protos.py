"""Attributes to and from `AttrValue` and `FullTypeDef`."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    UnitAttr,
    f32,
    i1,
    i64,
)
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.attributes import (
    FullType,
    FuncAttr,
    PlaceholderAttr,
    RawAttr,
    ShapeAttr,
    string_attr,
)
from tfg_dialect.ir.tensor import TensorAttr, TensorData
from tfg_dialect.ir.tensor_protos import decode_tensor, encode_tensor
from tfg_dialect.ir.types import dtype_of, element_type
from tfg_dialect.proto.schemas import AttrValue, FullTypeDef, Proto, encode
from tfg_dialect.proto.weights import Weights

__all__ = [
    "AttrDecoder",
    "decode_full_type",
    "decode_shape",
    "encode_attr",
    "encode_full_type",
    "encode_shape",
    "field_of",
    "readable_part",
]

_FULL_TYPE_IDS = FullTypeDef.DESCRIPTOR.fields_by_name["type_id"].enum_type
_shape_attr = lru_cache(maxsize=1024)(ShapeAttr)


def decode_shape(proto: Proto) -> ShapeAttr:
    return _shape_attr(None if proto.unknown_rank else tuple([dim.size for dim in proto.dim[:]]))


def encode_shape(shape: ShapeAttr, proto: Proto) -> None:
    proto.SetInParent()
    if shape.data is None:
        proto.unknown_rank = True
    for size in shape.data or ():
        proto.dim.add().size = size


@lru_cache(maxsize=256)
def _decode_type(number: int) -> Attribute:
    try:
        return element_type(DType(number))
    except ValueError:
        return element_type(DType.INVALID)


def _decode_func(proto: Proto) -> FuncAttr:
    return FuncAttr.of(proto.name, {name: _decode_exactly(value) for name, value in proto.attr.items()})


def _decode_list(proto: Proto) -> Attribute:
    items: list[Attribute] = []
    for field, values in proto.ListFields():
        items += map(_DECODERS[field.name], values[:])
    return ArrayAttr(items)


_DECODERS: dict[str, Callable[[Any], Attribute]] = {
    "s": string_attr,
    "i": lambda number: IntegerAttr(number, i64),
    "f": lambda number: FloatAttr(number, f32),
    "b": IntegerAttr.from_bool,
    "type": _decode_type,
    "shape": decode_shape,
    "tensor": decode_tensor,
    "func": _decode_func,
    "list": _decode_list,
    "placeholder": PlaceholderAttr,
}


def _decode(value: Proto) -> Attribute:
    field = value.WhichOneof("value")
    return UnitAttr() if field is None else _DECODERS[field](getattr(value, field))


def _decode_exactly(value: Proto) -> Attribute:
    attribute = _decode(value)
    if type(attribute) is StringAttr and not len(UnknownFieldSet(value)):  # Names, which seldom repeat.
        return attribute
    encode_attr(attribute, again := AttrValue())
    return attribute if encode(again) == encode(value) else RawAttr(encode(value))


def readable_part(raw: RawAttr) -> Attribute:
    """The nearest ordinary attribute."""
    try:
        return _decode(AttrValue.FromString(raw.data))
    except DecodeError:
        raise TfgError(f"{raw} does not hold an AttrValue") from None


def _may_be_large(tensor: Proto) -> bool:
    dims = tensor.tensor_shape.dim
    return len(dims) > 1 or (len(dims) == 1 and dims[0].size > 8)


class AttrDecoder:
    """Decodes AttrValues. Equal ones give the same object, which later steps use as a cache key."""

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights
        self._decoded: dict[bytes, Attribute] = {}
        self._tensor_types: dict[bytes, tuple[DType, tuple[int, ...]]] = {}
        """By all that stands before the content of a plain tensor, which ends in the content's length."""

    def __call__(self, value: Proto) -> Attribute:
        is_tensor = value.HasField("tensor")
        if is_tensor and _may_be_large(tensor := value.tensor):
            return decode_tensor(tensor, self._weights)
        key = value.SerializeToString()
        attribute = self._decoded.get(key)
        if attribute is None:
            attribute = self._decoded[key] = (
                self._small_tensor(value.tensor, key) if is_tensor else _decode_exactly(value)
            )
        return attribute

    def _small_tensor(self, proto: Proto, encoded: bytes) -> TensorAttr:
        content, weights = proto.tensor_content, self._weights
        if not content or not encoded.endswith(content) or (weights and weights.content_for(content)):
            return decode_tensor(proto, weights)
        head = encoded[: -len(content)]
        if (known := self._tensor_types.get(head)) is not None:
            return TensorAttr(TensorData(*known, content))
        tensor = decode_tensor(proto)
        if tensor.data.proto is None:
            self._tensor_types[head] = tensor.dtype, tensor.shape
        return tensor


_FIELDS: dict[type[Attribute], str] = {
    StringAttr: "s",
    BytesAttr: "s",
    FloatAttr: "f",
    ShapeAttr: "shape",
    TensorAttr: "tensor",
    FuncAttr: "func",
    ArrayAttr: "list",
    PlaceholderAttr: "placeholder",
    UnitAttr: "",
}


def field_of(attribute: Attribute) -> str:
    """The field of AttrValue that holds `attribute`; "" for an attribute without a value."""
    if (field := _FIELDS.get(type(attribute))) is not None:
        return field
    if type(attribute) is IntegerAttr:
        return "b" if attribute.type is not i64 and attribute.type == i1 else "i"
    if type(attribute) is RawAttr:
        return field_of(readable_part(attribute))
    if dtype_of(attribute) is not None:
        return "type"
    raise TfgError(f"TensorFlow has no attribute like {attribute}")


def _scalar(attribute: Any, field: str) -> Any:
    if field == "type":
        return dtype_of(attribute)
    if field == "s":
        return attribute.data.encode() if isinstance(attribute, StringAttr) else attribute.data
    if field == "i" and not -(2**63) <= attribute.value.data < 2**63:
        raise TfgError(f"{attribute} does not fit in 64 signed bits")
    return bool(attribute) if field == "b" else attribute.value.data


def _encode_func(func: FuncAttr, proto: Proto) -> None:
    proto.SetInParent()
    proto.name = func.callee
    for name, attribute in func.attributes.items():
        encode_attr(attribute, proto.attr[name])


def _encode_list(items: ArrayAttr[Attribute], proto: Proto) -> None:
    proto.SetInParent()
    for item in items:
        field = field_of(item)
        if field in ("list", "placeholder", "") or type(item) is RawAttr:
            raise TfgError(f"a TensorFlow list cannot hold {item}")
        if field in _MESSAGE_ENCODERS:
            _MESSAGE_ENCODERS[field](item, getattr(proto, field).add())
        else:
            getattr(proto, field).append(_scalar(item, field))


_MESSAGE_ENCODERS: dict[str, Callable[[Any, Proto], None]] = {
    "shape": encode_shape,
    "tensor": encode_tensor,
    "func": _encode_func,
    "list": _encode_list,
}


def encode_attr(attribute: Attribute, value: Proto) -> None:
    """Fills the empty AttrValue `value`."""
    if type(attribute) is StringAttr:
        value.s = attribute.data.encode()
        return
    field = field_of(attribute)
    value.SetInParent()
    if type(attribute) is RawAttr:
        value.MergeFromString(attribute.data)
    elif type(attribute) is PlaceholderAttr:
        value.placeholder = attribute.data
    elif field in _MESSAGE_ENCODERS:
        _MESSAGE_ENCODERS[field](attribute, getattr(value, field))
    elif field:
        setattr(value, field, _scalar(attribute, field))


def decode_full_type(proto: Proto) -> FullType:
    named = _FULL_TYPE_IDS.values_by_number.get(proto.type_id)
    kind = named.name.removeprefix("TFT_").lower() if named else f"id{proto.type_id % 2**32}"
    literal = proto.WhichOneof("attr")
    return FullType(kind, tuple(map(decode_full_type, proto.args)), literal and getattr(proto, literal))


def encode_full_type(full_type: FullType, proto: Proto) -> None:
    proto.SetInParent()
    named, digits = _FULL_TYPE_IDS.values_by_name.get(f"TFT_{full_type.kind.upper()}"), full_type.kind[2:]
    if named is None and not (full_type.kind.startswith("id") and digits.isdecimal()):
        raise TfgError(f"'{full_type.kind}' is not a kind of full type")
    proto.type_id = named.number if named else (int(digits) + 2**31) % 2**32 - 2**31
    for argument in full_type.arguments:
        encode_full_type(argument, proto.args.add())
    if full_type.literal is not None:
        setattr(proto, "s" if isinstance(full_type.literal, str) else "i", full_type.literal)
