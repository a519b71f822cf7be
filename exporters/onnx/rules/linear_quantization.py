"""QuantizeLinear and DequantizeLinear in pairs, which tell a runtime that it may compute with integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.ir.tensor import Array

__all__ = ["Levels", "arranged_weights", "as_factor_of"]

_OPSET_WITH_16_BITS = 21
_SELECTING = "MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"


class Levels(NamedTuple):
    """The numbers `(code - zero) * step`, for the codes from `first` to `last`.

    `step` and `zero` broadcast with the tensor. They are scalars, or vary along their first axis.
    """

    step: Array
    zero: Array
    first: int
    last: int

    @property
    def _code_type(self) -> DType:
        return DType[f"{'INT' if self.first < 0 else 'UINT'}{8 if self.last - self.first < 256 else 16}"]

    def have_pair_for(self, x: Value) -> bool:
        bits = 16 if ox.opset() >= _OPSET_WITH_16_BITS else 8
        is_regular = np.isfinite(self.step) & (self.step >= np.finfo(np.float32).tiny)
        if self.last - self.first >= 2**bits or x.dtype != DType.FLOAT32 or not is_regular.all():
            return False
        # ONNX Runtime would merge two pairs in a row into one, with levels that neither has.
        earlier = _before_selection(x).made_by("DequantizeLinear")
        return earlier is None or all(
            theirs is not None and np.array_equal(theirs.constant(), ours.constant())
            for theirs, ours in zip(earlier.inputs[1:], self._operands, strict=True)
        )

    @property
    def _operands(self) -> tuple[Value, Value]:
        shape = (-1,) if self.step.ndim else ()
        return ox.constant(self.step.reshape(shape)), ox.constant(self.zero.reshape(shape), self._code_type)

    def pair(self, x: Value) -> Value:
        """For an `x` that is within the levels."""
        attrs = {"axis": x.rank - self.step.ndim} if self.step.ndim else {}
        return op.DequantizeLinear(op.QuantizeLinear(x, *self._operands, **attrs), *self._operands, **attrs)

    def clipped_pair(self, x: Value) -> Value:
        """QuantizeLinear by itself stops only at the ends of its type."""
        limits = np.iinfo(self._code_type.numpy)
        is_whole_type = (self.first, self.last) == (limits.min, limits.max)
        low, high = (np.asarray((code - self.zero) * self.step) for code in (self.first, self.last))
        if self.step.ndim:
            return self.pair(x if is_whole_type else op.Max(op.Min(x, high), low))
        source, order = _untransposed(x)  # This lets the transposes between two convolutions cancel.
        return ox.transpose(self.pair(source if is_whole_type else op.Clip(source, low, high)), order)


def arranged_weights(weights: Value, arrange: Callable[[Value], Value], axis: int | None) -> Value:
    """`arrange(weights)`, with their pair last, where runtimes look for it. Their last axis becomes `axis`."""
    last = weights.made_by("DequantizeLinear")
    first = last.inputs[0].made_by("QuantizeLinear") if last and last.inputs[0] is not None else None
    if not first or (source := first.inputs[0]) is None or source.known is None:
        return arrange(weights)
    if first.attrs and (axis is None or first.attrs["axis"] != weights.rank - 1):
        return arrange(weights)
    levels, attrs = first.inputs[1:], {"axis": axis} if first.attrs else {}
    return op.DequantizeLinear(op.QuantizeLinear(arrange(source), *levels, **attrs), *levels, **attrs)


def as_factor_of(x: Value, weights: Value) -> Value:
    """If only the `weights` of a product have a pair, ONNX Runtime rounds `x` to 8 bits too. A Sum prevents that."""
    is_paired = [_before_selection(value).made_by("DequantizeLinear") is not None for value in (x, weights)]
    return op.Sum(weights) if is_paired == [False, True] else weights


def _before_selection(x: Value) -> Value:
    """The tensor from which `x` takes its elements unchanged. ONNX Runtime moves a pair across such ops."""
    while x.node and x.node.op_type in _SELECTING and (source := x.node.inputs[0]) is not None:
        x = source
    return x


def _untransposed(x: Value) -> tuple[Value, Sequence[int]]:
    if (node := x.made_by("Transpose")) and (source := node.inputs[0]) is not None:
        return source, node.attrs["perm"]
    return x, range(x.rank)
