"""Files and summaries. A graph's files are kept in its session, and never touch the disk."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import encode, message_class
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs, one_scalar

__all__: list[str] = []


def write_file(path: Array, contents: Array, *, state: SessionState) -> None:
    state.files[scalar(path)] = scalar(contents)


define("WriteFile", kernel=write_file, types=STRING, exact=True, shape=no_outputs)


def read_file(path: Array, *, state: SessionState) -> bytes:
    if scalar(path) not in state.files:
        raise Unsupported("only files that the graph wrote are read")
    return state.files[scalar(path)]


define("ReadFile", kernel=read_file, types=STRING, exact=True, shape=one_scalar)


def tensor_summary(x: Array, *, node_name: str) -> bytes:
    summary = message_class("tensorflow.Summary")()
    tensor = summary.value.add(node_name=node_name).tensor
    tensor.dtype = DType.from_numpy(x.dtype)
    tensor.tensor_shape.SetInParent()
    for size in x.shape:
        tensor.tensor_shape.dim.add(size=size)
    if x.dtype == object:
        tensor.string_val.extend(x.flat)
    else:
        tensor.tensor_content = x.tobytes()
    return encode(summary)


define("TensorSummary", kernel=tensor_summary, exact=True, shape=one_scalar)
