"""RestoreV2. It is not among the kernels, since it may read no file but the model's checkpoint."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.model.checkpoint import Checkpoint
from tfg_dialect.semantics.errors import KernelError, Unsupported

__all__ = ["RESTORE", "read_saved"]

RESTORE = "RestoreV2"


def read_saved(node: NodeOp, inputs: Sequence[Any], checkpoint: Path | None) -> list[Array]:
    prefix, keys, slices = (operand.ravel().tolist() for operand in inputs)
    if checkpoint is None or prefix != [os.fsencode(checkpoint)]:
        raise Unsupported("only the model's own checkpoint is read")
    if not len(keys) == len(slices) == len(dtypes := node.attr("dtypes")):
        raise KernelError("it needs one name and one slice for each output")
    saved, arrays = Checkpoint(checkpoint), list[Array]()
    for raw_key, raw_slice, dtype in zip(keys, slices, dtypes, strict=True):
        key, part = (text.decode(errors="surrogateescape") for text in (raw_key, raw_slice))
        if (stored := saved.info(key).dtype) != dtype:
            raise KernelError(f"the checkpoint's '{key}' is {stored}, not {dtype}")
        arrays.append(saved.read(key, part))
    return arrays
