"""Writes the protobuf schemas and op signatures that tfg-opt ships. Needs the TensorFlow wheel.

python scripts/generate_tensorflow_data.py [FOLDER]
"""

import importlib
import sys
from pathlib import Path

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python.client import pywrap_tf_session

SCHEMA_MODULES = [
    "tensorflow.core.protobuf.saved_model_pb2",
    "tensorflow.core.protobuf.tensor_bundle_pb2",
    "tensorflow.core.protobuf.trackable_object_graph_pb2",
    "tensorflow.core.framework.kernel_def_pb2",
    "tensorflow.compiler.tf2xla.tf2xla_pb2",
    "tensorflow.compiler.xla.xla_data_pb2",
    "tensorflow.core.util.saved_tensor_slice_pb2",
    "tensorflow.core.framework.summary_pb2",
    "tensorflow.core.example.example_pb2",
]


def schemas() -> FileDescriptorSet:
    """The schema files, each after those that it imports."""
    files = FileDescriptorSet()
    added: set[str] = set()

    def add(descriptor: FileDescriptor) -> None:
        if descriptor.name not in added:
            added.add(descriptor.name)
            for dependency in descriptor.dependencies:
                add(dependency)
            descriptor.CopyToProto(files.file.add())

    for module in SCHEMA_MODULES:
        add(importlib.import_module(module).DESCRIPTOR)
    return files


def signatures() -> OpList:
    """Every registered op, the internal ones too, without its documentation."""
    registered = OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    for op in registered.op:
        op.ClearField("summary")
        for documented in [op, *op.input_arg, *op.output_arg, *op.attr]:
            documented.ClearField("description")
    return OpList(op=sorted(registered.op, key=lambda op: op.name))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "tfg_dialect" / "proto"
    for name, message in {"schemas.binpb": schemas(), "ops.binpb": signatures()}.items():
        (folder / name).write_bytes(message.SerializeToString(deterministic=True))
