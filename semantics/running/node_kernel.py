"""A node's kernel, which learns on its first run what later runs can skip."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Forwards, MeasuresShape, SharesBuffer
from tfg_dialect.semantics.ops.core.computing import BoundKernel
from tfg_dialect.semantics.ops.core.faults import check_output_count
from tfg_dialect.semantics.ops.core.op_parts import PartKind
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.ops.core.records import BUILT_IN
from tfg_dialect.semantics.ops.core.size_limit import require_room
from tfg_dialect.semantics.ops.kernel_support.float_mode import flush_subnormals, is_arithmetic
from tfg_dialect.semantics.ops.kernel_support.type_sets import HALVES
from tfg_dialect.semantics.ops.kernel_support.values import Ref, SessionState

__all__ = ["MAX_KEPT_BYTES", "NodeKernel"]

MAX_KEPT_BYTES = 2**18
"""A larger constant is computed again in each run, unless it is a view of its input."""


class NodeKernel:
    """`sources` has the kernel behind each input, or None where the input comes from elsewhere."""

    def __init__(self, node: NodeOp, state: SessionState, sources: Sequence[NodeKernel | None]) -> None:
        self._node, self._sources = node, sources
        self._bound = BoundKernel(node.op_type, node.attrs, state, node.node_name, node.signature)
        record = record_of(node.op_type, node.signature)
        assert record is not None
        self._record, self._is_built_in = record, record is BUILT_IN.get(record.name)
        self._quick: Callable[..., list[Any]] | None = None
        self._shapes: list[Any] | None = None
        """Those of the last inputs, whose results are known to be within the size limit."""
        self._has_run = False
        self._kept: tuple[list[Any] | None, list[Any]] = None, []
        self.constant: list[Any] | None = None
        """The outputs, if every run gives the same."""
        self.follows_shapes = False
        """Whether the outputs depend only on the shapes of other values. They are kept while those stay the same."""
        self.is_copy = False
        """Whether each output is the very input."""
        self.is_flushed = False
        """Whether no output can hold a subnormal."""

    def compute(self, inputs: Sequence[Any]) -> list[Any]:
        """Runs the kernel with all checks, and assumes nothing of earlier runs."""
        self._require_room(inputs)
        outputs = self._bound(inputs)
        if len(outputs) != len(self._node.results) - 1:
            check_output_count(self._node, len(outputs), PartKind.KERNEL)
        return outputs

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        """Like `compute`, for a session in which nothing writes into a tensor."""
        if self._quick is not None:
            if (shapes := [getattr(x, "shape", None) for x in inputs]) != self._shapes:
                self._require_room(inputs)
                self._shapes = None if self._record.sized_by_values else shapes
            return self._quick(*inputs)
        if self.constant is not None:
            return self.constant
        if self.follows_shapes:
            return self._kept_outputs(inputs)
        outputs = self.compute(inputs)
        if not self._has_run:
            self._has_run = True
            self._learn(inputs, outputs)
        return self.constant or outputs

    def _kept_outputs(self, inputs: Sequence[Any]) -> list[Any]:
        """Unchanged inputs are the same objects, since the kernels before this one keep their outputs too."""
        if self._node.has_trait(MeasuresShape):
            key = [x.shape for x in inputs]
            is_same = key == self._kept[0]
        else:
            key = [*inputs]
            is_same = self._kept[0] is not None and _are_same(key, self._kept[0])
        if not is_same:
            outputs = self.compute(inputs)
            if any(x.nbytes > MAX_KEPT_BYTES for x in outputs):
                return outputs
            self._kept = key, [*map(_read_only, outputs)]
        return self._kept[1]

    def _require_room(self, inputs: Sequence[Any]) -> None:
        if not self._node.has_trait(Forwards):  # A huge splat may be passed on, which takes no room.
            require_room(self._node.op_type, inputs, self._node.attrs)

    def _learn(self, inputs: Sequence[Any], outputs: list[Any]) -> None:
        if any(type(x) is Ref for x in inputs):
            return
        flushed = [
            not _may_hold_subnormals(x) or (source is not None and source.is_flushed)
            for x, source in zip(inputs, self._sources, strict=True)
        ]
        kernel = self._record.kernel
        self.is_flushed = kernel is not None and is_arithmetic(kernel.function)
        self.is_flushed |= all(flushed) and self._only_moves(inputs, outputs)
        if self._is_constant(inputs, outputs):
            self.constant = [_read_only(x) for x in outputs]
            self.is_flushed = self.is_flushed or all(flush_subnormals(x) is x for x in outputs)
        elif self._is_size_arithmetic(inputs, outputs):
            self.follows_shapes = True
        else:
            self.is_copy = self._is_built_in and self._node.has_trait(Forwards) and _are_same(inputs, outputs)
            has_halves = any(type(x) is np.ndarray and x.dtype in HALVES for x in inputs)
            self._quick = self._bound.repeated(None if has_halves else flushed)

    def _only_moves(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> bool:
        """The built-in kernels that are exact for every type do no arithmetic."""
        record, dtypes = self._record, {x.dtype for x in inputs if type(x) is np.ndarray}
        return (
            self._is_built_in
            and bool(record.exact)
            and record.types is None
            and self._node.has_trait(SharesBuffer)
            and all(type(x) is np.ndarray and x.dtype in dtypes for x in outputs)
        )

    def _is_size_arithmetic(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> bool:
        if not all(type(x) is np.ndarray for x in inputs) or not self._bound.has_no_effects:
            return False
        if not all(type(x) is np.ndarray and x.dtype.kind == "i" and x.ndim <= 1 for x in outputs):
            return False
        are_kept = (source and (source.follows_shapes or source.constant) for source in self._sources)
        return self._node.has_trait(MeasuresShape) or all(are_kept)

    def _is_constant(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> bool:
        if not all(source is not None and source.constant is not None for source in self._sources):
            return False
        return self._bound.has_no_effects and all(
            type(x) is np.ndarray
            and (not inputs or x.nbytes <= MAX_KEPT_BYTES or np.may_share_memory(x, inputs[0]))
            for x in outputs
        )


def _may_hold_subnormals(value: Any) -> bool:
    return type(value) is not np.ndarray or value.dtype.kind not in "biuO"


def _are_same(values: Sequence[Any], others: Sequence[Any]) -> bool:
    return len(values) == len(others) and all(map(operator.is_, values, others))


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view
