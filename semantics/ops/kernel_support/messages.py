"""Protobuf messages that ops take or give as strings."""

from __future__ import annotations

from google.protobuf.message import DecodeError

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.tensor_protos import decode_tensor
from tfg_dialect.proto.schemas import Proto, message_class
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.ops.kernel_support.limits import limit_elements
from tfg_dialect.semantics.ops.kernel_support.text import words

__all__ = ["parse_message", "read_tensor", "write_tensor"]


def parse_message(full_name: str, serialized: bytes) -> Proto:
    try:
        return message_class(full_name).FromString(serialized)
    except (DecodeError, UnicodeDecodeError):
        raise KernelError(f"a string is not a serialized {full_name}") from None


def read_tensor(proto: Proto) -> Array:
    tensor = decode_tensor(proto)
    if tensor.data.irregular or not tensor.is_readable:
        raise Unsupported("the tensor is not encoded in a usual way")
    limit_elements(tensor.shape)
    return tensor.numpy()


def write_tensor(x: Array, proto: Proto) -> None:
    """As TensorFlow's kernels do, with every element spelled out."""
    limit_elements(x.shape)
    proto.dtype = DType.from_numpy(x.dtype)
    proto.tensor_shape.SetInParent()
    for size in x.shape:
        proto.tensor_shape.dim.add(size=size)
    if x.dtype == object:
        proto.string_val.extend(words(x))
    else:
        proto.tensor_content = x.tobytes()
