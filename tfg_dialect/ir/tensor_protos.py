"""Tensor attributes to and from `TensorProto`, bit for bit."""

from __future__ import annotations

import math
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Literal

from google.protobuf.unknown_fields import UnknownFieldSet

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import Array, TensorAttr, TensorData
from tfg_dialect.lazy_numpy import np
from tfg_dialect.proto.schemas import Proto, TensorProto, encode
from tfg_dialect.proto.weights import LEAST_WEIGHT_BYTES, Weights
from tfg_dialect.proto.wire import Chunk, field_head

__all__ = [
    "decode_tensor",
    "encode_tensor",
    "packed_content",
    "stated_count",
    "to_tensor_proto",
]

_OWN_FIELDS = {
    DType.FLOAT32: "float_val",
    DType.FLOAT64: "double_val",
    DType.COMPLEX64: "scomplex_val",
    DType.COMPLEX128: "dcomplex_val",
    DType.FLOAT16: "half_val",
    DType.BFLOAT16: "half_val",
    DType.INT64: "int64_val",
    DType.UINT32: "uint32_val",
    DType.UINT64: "uint64_val",
    DType.BOOL: "bool_val",
    DType.STRING: "string_val",
}
# These are read and written as wire bytes: a Python float would change a signalling NaN.
_FIXED_WIDTHS = {"float_val": 4, "double_val": 8, "scomplex_val": 4, "dcomplex_val": 8}
_INTEGER_CODES: dict[DType, Literal["i", "q"]] = {DType.INT32: "i", DType.INT64: "q"}
"""The usual integers, which are written without NumPy."""


@cache
def _value_field(dtype: DType) -> str:
    return _OWN_FIELDS.get(dtype, "float8_val" if dtype.is_floating else "int_val")


def stated_count(proto: Proto, dtype: DType) -> int:
    """How many elements the proto lists one by one, in the field for `dtype`."""
    return len(getattr(proto, _value_field(dtype))) // (2 if dtype.is_complex else 1)


def decode_tensor(proto: Proto, weights: Weights | None = None) -> TensorAttr:
    """Never fails: a tensor that cannot be read is kept as it is encoded. `weights` may hold its content."""
    fields = {descriptor.name: value for descriptor, value in proto.ListFields()}
    stated_shape, content = proto.tensor_shape, fields.get("tensor_content", b"")
    held = None if weights is None else weights.content_for(content)
    content = held or content
    dims = [(dim.size, dim.name) for dim in stated_shape.dim[:]]
    sizes, dim_names = zip(*dims, strict=True) if dims else ((), ())
    shape = sizes if min(sizes, default=0) >= 0 else tuple(max(size, 0) for size in sizes)
    try:
        dtype = DType(proto.dtype)
    except ValueError:
        dtype = DType.INVALID

    def encoded() -> bytes:
        if held is not None:
            proto.tensor_content = bytes(held)
        return encode(proto)

    if shape is not sizes or dtype.is_ref or not (dtype.is_numeric or dtype is DType.STRING):
        return TensorAttr(TensorData(dtype, shape, None, encoded(), irregular=True))

    field = _value_field(dtype)
    size, count = math.prod(shape), len(fields.get(field, ()))
    irregular = bool(
        fields.keys() - {"dtype", "tensor_shape", "tensor_content" if content else field}
        or count > max(size, 1) * (2 if dtype.is_complex else 1)
        or stated_shape.unknown_rank
        or any(dim_names)
        or len(UnknownFieldSet(proto))
    )
    if not content:
        original, is_known = encoded(), not (dtype.is_complex and count % 2)
        listed = partial(_listed_elements, original, dtype, size) if is_known else None
        return TensorAttr(TensorData(dtype, shape, listed, original, irregular or not is_known))
    if dtype is DType.STRING:
        strings = _split_strings(bytes(content), size)
        stored = None if strings is None else partial(_string_array, strings)
    else:
        stored = content if len(content) == size * dtype.byte_size else None
    irregular = irregular or stored is None
    is_plain = not irregular and dtype.is_numeric and size > 1
    return TensorAttr(TensorData(dtype, shape, stored, None if is_plain else encoded(), irregular))


def _string_array(strings: list[bytes]) -> Array:
    return np.array(strings, object)


def _split_strings(content: bytes, size: int) -> list[bytes] | None:
    """Packed strings are all their lengths as varints, then all their bytes."""
    lengths: list[int] = []
    position = length = shift = 0
    while len(lengths) < size and position < len(content) and shift < 64:
        length, shift = length | (content[position] & 0x7F) << shift, shift + 7
        if content[position] < 0x80:
            lengths.append(length)
            length = shift = 0
        position += 1
    if len(lengths) != size or position + sum(lengths) != len(content):
        return None
    return [content[start:end] for start, end in pairwise(accumulate(lengths, initial=position))]


def _listed_elements(encoded: bytes, dtype: DType, size: int) -> Array:
    proto, field = TensorProto.FromString(encoded), _value_field(dtype)
    values = getattr(proto, field)
    if not len(values):
        return (
            np.array([b""] * min(size, 1), object)
            if dtype == DType.STRING
            else np.zeros(min(size, 1), dtype.numpy)
        )
    if field in _FIXED_WIDTHS:
        byte_count = len(values) * _FIXED_WIDTHS[field]
        return np.frombuffer(_encode_alone(proto, field)[-byte_count:], dtype.numpy)[:size]
    if field == "float8_val":
        return np.frombuffer(values, dtype.numpy)[:size]
    if field == "half_val":
        return np.array(values[:size], np.int32).astype(np.uint16).view(dtype.numpy)
    if field == "int_val":
        return np.array(values[:size], np.int32).astype(dtype.numpy)
    return np.array(values[:size], dtype.numpy)


def _encode_alone(proto: Proto, field: str) -> bytes:
    alone = TensorProto()
    alone.CopyFrom(proto)
    alone.DiscardUnknownFields()
    for descriptor, _ in proto.ListFields():
        if descriptor.name != field:
            alone.ClearField(descriptor.name)
    return alone.SerializeToString()


def encode_tensor(tensor: TensorAttr, proto: Proto, weights: Weights | None = None) -> None:
    """Fills the empty `proto`. A large content goes to `weights`, if they are given."""
    data = tensor.data
    if data.proto is not None:
        proto.SetInParent()
        proto.MergeFromString(data.proto)
        return
    if data.stored is None:
        raise TfgError("a constant was elided from the text, so the module cannot be exported")
    proto.dtype, shape = data.dtype, proto.tensor_shape
    shape.SetInParent()
    for size in data.shape:
        shape.dim.add().size = size
    if (content := packed_content(tensor)) is None:
        _to_value_field(data, proto)
    elif weights is not None and len(content) >= LEAST_WEIGHT_BYTES:
        proto.tensor_content = weights.stand_in_for(content)
    else:
        proto.tensor_content = bytes(content)


def packed_content(tensor: TensorAttr) -> Chunk | None:
    """The bytes of the elements, if they are written as `tensor_content`."""
    data = tensor.data
    if data.proto is not None or data.stored is None or not data.dtype.is_numeric:
        return None
    content, size = data.leading_bytes, math.prod(data.shape)
    return content if size != 1 and len(content) == size * data.dtype.byte_size else None


def _to_value_field(data: TensorData, proto: Proto) -> None:
    field = _value_field(data.dtype)
    if field in _FIXED_WIDTHS:
        if content := data.leading_bytes:
            number = TensorProto.DESCRIPTOR.fields_by_name[field].number
            proto.MergeFromString(field_head(number, len(content)) + content)
    elif field == "float8_val":
        proto.float8_val = bytes(data.leading_bytes)
    elif field == "half_val":
        proto.half_val.extend(memoryview(data.leading_bytes).cast("H"))
    elif data.dtype in _INTEGER_CODES:
        getattr(proto, field).extend(memoryview(data.leading_bytes).cast(_INTEGER_CODES[data.dtype]))
    elif (values := data.leading) is not None:
        getattr(proto, field).extend((values.astype(np.int32) if field == "int_val" else values).tolist())


def to_tensor_proto(tensor: TensorAttr) -> Proto:
    proto = TensorProto()
    encode_tensor(tensor, proto)
    return proto
