"""Ops on files and summaries. Files that a graph writes are kept in memory, and never reach the disk."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.proto.schemas import encode, message_class
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.messages import write_tensor
from tfg_dialect.semantics.ops.kernel_support.operands import require_same_shape, scalar
from tfg_dialect.semantics.ops.kernel_support.text import words
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs, one_scalar

__all__: list[str] = []


def write_file(path: Array, contents: Array, *, state: SessionState) -> None:
    state.files[scalar(path)] = scalar(contents)


define("WriteFile", kernel=write_file, types=STRING, exact=True, shape=no_outputs)


def read_file(path: Array, *, state: SessionState) -> bytes:
    return state.read_file(scalar(path))


define("ReadFile", kernel=read_file, types=STRING, exact=True, shape=one_scalar)


def tensor_summary(x: Array, *, node_name: str) -> bytes:
    summary = message_class("tensorflow.Summary")()
    write_tensor(x, summary.value.add(node_name=node_name).tensor)
    return encode(summary)


define("TensorSummary", kernel=tensor_summary, exact=True, shape=one_scalar)


def scalar_summary(tags: Array, values: Array) -> bytes:
    require_same_shape(tags, values)
    summary = message_class("tensorflow.Summary")()
    for tag, value in zip(words(tags), words(values.astype(np.float32)), strict=True):
        summary.value.add(tag=tag, simple_value=value)
    return encode(summary)


define("ScalarSummary", kernel=scalar_summary, types=STRING, shape=one_scalar)
