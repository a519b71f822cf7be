"""Computes a node whose inputs are constants, unless that is inexact or makes the graph grow too much."""

from __future__ import annotations

import math
from collections.abc import Collection, Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import OpBug, TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array, TensorAttr
from tfg_dialect.ir.traits import Identity, StatesQuantization
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.ops.core.computing import (
    cpu_refuses,
    evaluate,
    evaluate_exactly,
    may_be_exact,
    varies_by_runtime,
)
from tfg_dialect.semantics.ops.core.faults import check_output_count, name_node
from tfg_dialect.semantics.ops.core.inference import has_shape_rule, infer
from tfg_dialect.semantics.ops.core.op_parts import PartKind
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["Declined", "Evaluator", "Inexact", "TooLarge", "one_growth_limit", "stored_bytes"]

_NODE_BYTES = 256
"""A constant this small costs no more than the nodes that it replaces."""
_FOLDS_AT_THE_LIMIT = 8
_MAX_EXPANDED_BYTES = 2**26
"""How much larger than they are stored the inputs may be, which bounds the work on splats."""


class Declined(Exception):
    """Why a node is not folded."""


class TooLarge(Declined):
    pass


class Inexact(Declined):
    pass


def _bytes(array: Array) -> int:
    return array.size + sum(map(len, array.flat)) if array.dtype == object else array.nbytes


def stored_bytes(tensor: TensorAttr) -> int:
    return 0 if tensor.data.leading is None else _bytes(tensor.data.leading)


@dataclass
class _Growth:
    total: int = 0


_shared_growth = ContextVar[_Growth]("growth")


@contextmanager
def one_growth_limit() -> Generator[None]:
    """For a pipeline that folds again and again: its runs count as one against the limit."""
    token = _shared_growth.set(_Growth())
    try:
        yield
    finally:
        _shared_growth.reset(token)


@dataclass
class Evaluator:
    max_growth: int
    approximate: Collection[str] | None
    """The ops that may differ from TensorFlow by rounding. None stands for all."""
    folds_quantization: bool = True
    rounds: bool = False
    """Whether any op may differ by rounding where no last bit decides anything."""
    growth: _Growth = field(default_factory=lambda: _shared_growth.get(_Growth()))
    """That of all folds so far."""

    def require_room(self, growth: int) -> None:
        if growth > max(self.max_growth, 0) or (
            growth > _NODE_BYTES and self.growth.total + growth > self.max_growth * _FOLDS_AT_THE_LIMIT
        ):
            raise TooLarge(f"it would add {growth} bytes to the graph; see the option max-growth")

    def spend(self, growth: int) -> None:
        self.require_room(growth)
        self.growth.total += growth if abs(growth) > _NODE_BYTES else 0

    def results(
        self, node: NodeOp, inputs: Sequence[TensorAttr], freed: int, may_round: bool = False
    ) -> list[TensorAttr]:
        """`freed` is the size of the constants that go if the node does."""
        try:
            return self._results(node, inputs, freed, may_round)
        except OpBug as bug:
            name_node(bug, node)
            raise
        except (TfgError, MemoryError) as error:
            raise Declined(str(error).removeprefix(f"{node.op_type}: ")) from None

    def _results(
        self, node: NodeOp, inputs: Sequence[TensorAttr], freed: int, may_round: bool
    ) -> list[TensorAttr]:
        op_type, attrs, signature = node.op_type, node.attrs, node.signature
        dtypes = [dtype_of(value) or DType.INVALID for value in node.outputs]
        if [slot.dtype for slot in node.layout.inputs or ()] != [tensor.dtype for tensor in inputs]:
            raise Declined("its inputs do not have the types that it states")
        if node.has_trait(Identity):
            self.spend(stored_bytes(inputs[0]) - freed)
            return [inputs[0]]
        if cpu_refuses(op_type, attrs):
            raise Declined("TensorFlow has no CPU kernel for this node as it is")
        if _expands_stored_weights(node, inputs):
            raise Declined("it expands weights that are stored in a smaller type")
        if node.has_trait(StatesQuantization) and not self.folds_quantization:
            raise Declined("it tells converters how to quantize")
        if varies_by_runtime(op_type, attrs):
            raise Declined("its result differs between runtimes")
        must_be_exact = not (may_round or self.approximate is None or op_type in self.approximate)
        if must_be_exact and not may_be_exact(op_type, dtypes):
            raise Inexact
        expanded = sum(t.size * t.dtype.numpy.itemsize - stored_bytes(t) for t in inputs)
        if expanded > _MAX_EXPANDED_BYTES:
            raise TooLarge("its inputs are too large to expand")
        arrays = [tensor.numpy() for tensor in inputs]
        if has_shape_rule(op_type):
            infos = infer(op_type, [*map(TensorInfo.of_constant, arrays)], attrs, signature)
            self.require_room(sum(map(_estimate, infos, dtypes)) - freed)
        results: list[Any] | None
        if not must_be_exact:
            results = evaluate(op_type, arrays, attrs, signature=signature)
        elif (results := evaluate_exactly(op_type, arrays, attrs, signature)) is None:
            raise Inexact
        if len(results) != len(dtypes):
            check_output_count(node, len(results), PartKind.KERNEL)
        found = [result.dtype if isinstance(result, np.ndarray) else object() for result in results]
        if len(found) != len(dtypes) or any(a != b.numpy for a, b in zip(found, dtypes, strict=True)):
            raise Declined("its results are not plain tensors of the types that it states")
        self.spend(sum(map(_bytes, results)) - freed)
        return [TensorAttr.of(result, dtype) for result, dtype in zip(results, dtypes, strict=True)]


def _expands_stored_weights(node: NodeOp, inputs: Sequence[TensorAttr]) -> bool:
    """Whether it is a Cast or a Dequantize that would undo the compression of a model."""
    if node.op_type not in ("Cast", "Dequantize") or inputs[0].dtype is DType.BOOL:
        return False
    narrow, wide = (
        inputs[0].dtype.numpy.itemsize,
        (dtype_of(node.outputs[0]) or inputs[0].dtype).numpy.itemsize,
    )
    return narrow <= 2 and stored_bytes(inputs[0]) // narrow * (wide - narrow) > _NODE_BYTES


def _estimate(info: TensorInfo, dtype: DType) -> int:
    """A size that depends on the data, as in Unique, is bounded by the inputs and checked afterwards."""
    return math.prod(size for size in info.static_shape or () if size is not None) * dtype.numpy.itemsize
