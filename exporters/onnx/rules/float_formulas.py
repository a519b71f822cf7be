"""What rules of several steps on floats share. It converts no op itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.export_support.formulas import Primitives

__all__ = ["PRIMITIVES", "all_in_float32", "widened"]

PRIMITIVES = Primitives(
    select=ox.select, clip=op.Clip, sqrt=op.Sqrt, log=op.Log, sigmoid=op.Sigmoid, tanh=op.Tanh
)


def widened(x: Value) -> Value:
    """TensorFlow computes with 16-bit floats in float32."""
    return ox.cast(x, DType.FLOAT32) if x.dtype in (DType.FLOAT16, DType.BFLOAT16) else x


def all_in_float32(rule: Callable[..., Sequence[Value]]) -> Callable[..., list[Value]]:
    """Like `ox.in_float32`, for a `rule` with several results. They get the type of the first input that is a float."""

    @wraps(rule)
    def compute(*inputs: Value, **attrs: Any) -> list[Value]:
        dtype = next(x.dtype for x in inputs if x.dtype.is_floating)
        return [ox.cast(result, dtype) for result in rule(*map(widened, inputs), **attrs)]

    return compute
