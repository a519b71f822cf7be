"""Tensor attributes to and from `TensorProto`, bit for bit."""

from __future__ import annotations

import math
from functools import cache

import numpy as np
from google.protobuf.unknown_fields import UnknownFieldSet

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.tensor import Array, TensorAttr, TensorData
from tfg_dialect.proto.schemas import Proto, TensorProto, encode

__all__ = [
    "decode_tensor",
    "encode_tensor",
    "encode_tensor_type",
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


@cache
def _value_field(dtype: DType) -> str:
    return _OWN_FIELDS.get(dtype, "float8_val" if dtype.is_floating else "int_val")


def stated_count(proto: Proto, dtype: DType) -> int:
    """How many elements the proto lists one by one, in the field for `dtype`."""
    return len(getattr(proto, _value_field(dtype))) // (2 if dtype.is_complex else 1)


def decode_tensor(proto: Proto) -> TensorAttr:
    """Never fails: a tensor that cannot be read is kept as it is encoded."""
    stated_shape = proto.tensor_shape
    dims = [(dim.size, dim.name) for dim in stated_shape.dim[:]]
    sizes, dim_names = zip(*dims, strict=True) if dims else ((), ())
    shape = sizes if min(sizes, default=0) >= 0 else tuple(max(size, 0) for size in sizes)
    try:
        dtype = DType(proto.dtype)
    except ValueError:
        dtype = DType.INVALID
    if shape is not sizes or dtype.is_ref or not (dtype.is_numeric or dtype is DType.STRING):
        return TensorAttr(TensorData(dtype, shape, None, encode(proto), irregular=True))

    fields, field = {descriptor.name: value for descriptor, value in proto.ListFields()}, _value_field(dtype)
    content, size = fields.get("tensor_content"), math.prod(shape)
    irregular = bool(
        fields.keys() - {"dtype", "tensor_shape", "tensor_content" if content else field}
        or len(fields.get(field, ())) > max(size, 1) * (2 if dtype.is_complex else 1)
        or stated_shape.unknown_rank
        or any(dim_names)
        or len(UnknownFieldSet(proto))
    )
    leading = _from_content(content, dtype, size) if content else _from_value_field(proto, dtype, size)
    irregular = irregular or leading is None
    if content and not irregular and dtype.is_numeric and size > 1:
        return TensorAttr(TensorData(dtype, shape, leading))
    return TensorAttr(TensorData(dtype, shape, leading, encode(proto), irregular))


def _from_content(content: bytes, dtype: DType, size: int) -> Array | None:
    if dtype == DType.STRING:
        return _split_strings(content, size)
    return np.frombuffer(content, dtype.numpy) if len(content) == size * dtype.numpy.itemsize else None


def _split_strings(content: bytes, size: int) -> Array | None:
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
    ends = position + np.cumsum(lengths, dtype=np.int64)
    return np.array([content[end - length : end] for end, length in zip(ends, lengths, strict=True)], object)


def _from_value_field(proto: Proto, dtype: DType, size: int) -> Array | None:
    field = _value_field(dtype)
    values = getattr(proto, field)
    if not len(values):
        return (
            np.array([b""] * min(size, 1), object)
            if dtype == DType.STRING
            else np.zeros(min(size, 1), dtype.numpy)
        )
    if field in _FIXED_WIDTHS:
        byte_count = len(values) * _FIXED_WIDTHS[field]
        if byte_count % dtype.numpy.itemsize:
            return None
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


def encode_tensor(tensor: TensorAttr, proto: Proto) -> None:
    """Fills the empty `proto`."""
    leading = tensor.data.leading
    if tensor.data.proto is not None:
        proto.SetInParent()
        proto.MergeFromString(tensor.data.proto)
        return
    if leading is None:
        raise TfgError("a constant was elided from the text, so the module cannot be exported")
    encode_tensor_type(tensor, proto)
    if (content := packed_content(tensor)) is not None:
        proto.tensor_content = content.tobytes()
    else:
        _to_value_field(leading, _value_field(tensor.dtype), proto)


def encode_tensor_type(tensor: TensorAttr, proto: Proto) -> None:
    proto.dtype, shape = tensor.dtype, proto.tensor_shape
    shape.SetInParent()
    for size in tensor.shape:
        shape.dim.add().size = size


def packed_content(tensor: TensorAttr) -> Array | None:
    """The elements, if they are written as `tensor_content`."""
    data = tensor.data
    is_whole = data.proto is None and data.leading is not None and len(data.leading) == tensor.size != 1
    return data.leading if is_whole and data.dtype.is_numeric else None


def _to_value_field(values: Array, field: str, proto: Proto) -> None:
    if field in _FIXED_WIDTHS:
        # A packed field is framed like a bytes field: only the tag differs.
        framed = TensorProto(tensor_content=values.tobytes()).SerializeToString()
        tag = TensorProto.DESCRIPTOR.fields_by_name[field].number << 3 | 2
        proto.MergeFromString(bytes([tag]) + framed[1:])
    elif field == "float8_val":
        proto.float8_val = values.tobytes()
    elif field == "half_val":
        proto.half_val.extend(values.view(np.uint16).tolist())
    else:
        getattr(proto, field).extend((values.astype(np.int32) if field == "int_val" else values).tolist())


def to_tensor_proto(tensor: TensorAttr) -> Proto:
    proto = TensorProto()
    encode_tensor(tensor, proto)
    return proto
