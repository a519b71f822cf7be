"""TensorFlow's message classes, in a pool of their own so that TensorFlow can share the process."""

from __future__ import annotations

from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tfg_dialect.errors import TfgError

__all__ = ["POOL", "Proto", "adopt", "encode", "message_class", "read_data_file"]

Proto: TypeAlias = Any
"""A protobuf message. The classes are made at run time, so a type checker cannot see their fields."""


def read_data_file(name: str) -> bytes:
    return files("tfg_dialect.proto").joinpath(name).read_bytes()


POOL = descriptor_pool.DescriptorPool()
for _file in descriptor_pb2.FileDescriptorSet.FromString(read_data_file("schemas.binpb")).file:
    POOL.Add(_file)


def message_class(full_name: str) -> Any:
    """The class of a message such as `tensorflow.GraphDef`."""
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(full_name))


def encode(message: Proto) -> bytes:
    """The same bytes for equal messages, whatever the order of their maps."""
    return message.SerializeToString(deterministic=True)


def adopt(message: Proto) -> Proto:
    """`message` as one of this pool. TensorFlow's own message objects are copied."""
    if message.DESCRIPTOR.file.pool is POOL:
        return message
    try:
        own_class = message_class(message.DESCRIPTOR.full_name)
    except KeyError:
        raise TfgError(f"{message.DESCRIPTOR.full_name} is not a TensorFlow graph message") from None
    return own_class.FromString(message.SerializeToString())


AttrValue = message_class("tensorflow.AttrValue")
FullTypeDef = message_class("tensorflow.FullTypeDef")
FunctionDef = message_class("tensorflow.FunctionDef")
FunctionDefLibrary = message_class("tensorflow.FunctionDefLibrary")
GraphDef = message_class("tensorflow.GraphDef")
MetaGraphDef = message_class("tensorflow.MetaGraphDef")
NodeDef = message_class("tensorflow.NodeDef")
OpDef = message_class("tensorflow.OpDef")
OpList = message_class("tensorflow.OpList")
SavedModel = message_class("tensorflow.SavedModel")
TensorProto = message_class("tensorflow.TensorProto")
