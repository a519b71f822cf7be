"""Ops that save and restore checkpoints."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.tensor import Array
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.semantics.errors import Unsupported, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import STRING
from tfg_dialect.semantics.ops.kernel_support.values import SessionState
from tfg_dialect.semantics.ops.shape_support.common_rules import no_outputs, one_scalar
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__: list[str] = []


def restore(
    prefix: Array, names: Array, slices: Array, *, state: SessionState, dtypes: Sequence[DType]
) -> list[Array]:
    """A graph must not be able to read any file that it likes."""
    if state.checkpoint is None or prefix.ravel().tolist() != [os.fsencode(state.checkpoint)]:
        raise Unsupported("only the model's own checkpoint is read")
    require(names.size == slices.size == len(dtypes), "it needs one name and one slice for each output")
    saved, arrays = Checkpoint(state.checkpoint), list[Array]()
    for raw_key, raw_slice, dtype in zip(names.flat, slices.flat, dtypes, strict=True):
        key, part = (text.decode(errors="surrogateescape") for text in (raw_key, raw_slice))
        stored = saved.info(key).dtype
        require(stored == dtype, f"the checkpoint's '{key}' is {stored}, not {dtype}")
        arrays.append(saved.read(key, part))
    return arrays


def _slice_shape(spec: bytes) -> PartialShape:
    """A spec such as `4 6 0,2:-` has the whole shape, then a start and a length, or `-`, for each axis."""
    if not spec:
        return None
    *whole, extents = spec.split()
    return tuple(
        int(size if extent == b"-" else extent.split(b",")[1])
        for size, extent in zip(whole, extents.split(b":"), strict=True)
    )


def restore_shape(
    prefix: TensorInfo, names: TensorInfo, slices: TensorInfo, *, dtypes: Sequence[DType]
) -> list[PartialShape]:
    require(slices.size in (None, len(dtypes)), f"expected {len(dtypes)} slices")
    return [None] * len(dtypes) if slices.constant is None else list(map(_slice_shape, slices.constant.flat))


define("RestoreV2", kernel=restore, shape=restore_shape)


def sharded_filename(base: Array, shard: Array, count: Array) -> bytes:
    return b"%s-%05d-of-%05d" % (scalar(base), scalar(shard), scalar(count))


define("ShardedFilename", kernel=sharded_filename, types=STRING, exact=True, shape=one_scalar)
define("SaveV2", "MergeV2Checkpoints", shape=no_outputs)
