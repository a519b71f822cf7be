"""Makes a write into a buffer show in the values that share it, as `analysis/buffers.py` describes.

Kernels never write into their inputs, and return views also where TensorFlow copies. This corrects both.
Where TensorFlow passes a buffer on, as a Pad of no width does, a kernel must return a view of it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import ReadsVariable, SharesBuffer, WritesInPlace, WritesVariable
from tfg_dialect.semantics.analysis.buffers import writes_reference
from tfg_dialect.semantics.ops.kernel_support.copying import copy_of
from tfg_dialect.semantics.ops.kernel_support.values import Ref, Variable
from tfg_dialect.semantics.running.node_kernel import MAX_KEPT_BYTES

__all__ = ["Memory", "writes_buffer"]


def writes_buffer(node: NodeOp) -> bool:
    return node.has_trait(WritesInPlace) or writes_reference(node)


class Memory:
    """The buffers of one session. It copies nothing until it has been shown a node that writes into one."""

    def __init__(self) -> None:
        self.is_written = False
        self._any_tensor_is_written = self._has_variables = False

    def expect(self, nodes: Iterable[NodeOp]) -> None:
        for node in nodes:
            self.is_written |= writes_buffer(node)
            self._any_tensor_is_written |= node.has_trait(WritesInPlace)
            self._has_variables |= node.has_trait(ReadsVariable) or node.has_trait(WritesVariable)

    def detached(self, value: Any) -> Any:
        """A value that comes from the user or goes to them, so that no write shows on the other side."""
        return copy_of(value) if self.is_written and isinstance(value, np.ndarray) else value

    def own_copy(self, value: Any) -> Any:
        """For a feed or a fetch, whose array a variable may hold. The user may write into theirs after the run."""
        is_shared = self.is_written or self._has_variables
        return copy_of(value) if is_shared and isinstance(value, np.ndarray) else value

    def handed_out(self, value: Any) -> Any:
        """A result for the user, who may write into it. A small read-only one may be a constant that is kept."""
        is_kept = (
            isinstance(value, np.ndarray) and not value.flags.writeable and value.nbytes <= MAX_KEPT_BYTES
        )
        return value.copy() if is_kept else self.own_copy(value)

    @staticmethod
    def arrays_in(inputs: Sequence[Any]) -> list[Any]:
        """Take these before the kernel runs, since it may replace the array behind a reference."""
        return [value.variable.value if isinstance(value, Ref) else value for value in inputs]

    def settle(
        self, node: NodeOp, inputs: Sequence[Any], arrays: Sequence[Any], outputs: list[Any]
    ) -> list[Any]:
        """The outputs of a kernel, each in the buffer that TensorFlow gives it."""
        if node.has_trait(WritesInPlace) and _overwrite(arrays[0], outputs[0]):
            return [arrays[0]]
        for value, old in zip(inputs, arrays, strict=True):
            if isinstance(value, Ref) and value.variable.value is not old:
                _keep_buffer(value.variable, old)
        for value in outputs:
            if isinstance(value, Ref) and not value.variable.owns_buffer:
                _keep_buffer(value.variable, None)
        return [self._placed(node, arrays, value) for value in outputs]

    def _placed(self, node: NodeOp, arrays: Sequence[Any], output: Any) -> Any:
        if not isinstance(output, np.ndarray):
            return output
        sources = [x for x in arrays if isinstance(x, np.ndarray) and np.may_share_memory(x, output)]
        if not sources:
            # It may be a constant's or a variable's own array, which later runs need as it is.
            return copy_of(output) if self._any_tensor_is_written else output
        is_whole = output.flags.c_contiguous and output.nbytes == sources[0].nbytes
        return output if is_whole and node.has_trait(SharesBuffer) else copy_of(output)


def _keep_buffer(variable: Variable, old: Any) -> None:
    """Moves the variable's value into its old buffer, or else into one of its own."""
    if isinstance(new := variable.value, np.ndarray):
        is_reused = variable.owns_buffer and _overwrite(old, new)
        variable.value, variable.owns_buffer = old.reshape(new.shape) if is_reused else copy_of(new), True


def _overwrite(buffer: Any, new: Any) -> bool:
    fits = isinstance(buffer, np.ndarray) and (buffer.dtype, buffer.size) == (new.dtype, new.size)
    if fits := fits and buffer.flags.writeable:
        buffer[...] = new.reshape(buffer.shape)
    return fits
