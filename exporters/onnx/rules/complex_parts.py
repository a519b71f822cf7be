"""The ops that treat the real and the imaginary parts alike, each by the rule for real numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx.complex_values import ComplexValue
from tfg_dialect.exporters.onnx.table import all_rules, complex_rule
from tfg_dialect.exporters.onnx.values import Value

__all__ = ["BY_PARTS"]

BY_PARTS = (
    *("Reshape", "Transpose", "ExpandDims", "Squeeze", "BroadcastTo", "Tile", "Fill", "ZerosLike"),
    *("Slice", "StridedSlice", "ReverseV2", "Roll", "GatherV2", "GatherNd", "Select", "SelectV2"),
    *("ConcatV2", "Pack", "Unpack", "Split", "SplitV", "Pad", "PadV2", "MirrorPad"),
    *("StopGradient", "EnsureShape"),
    *("Add", "AddV2", "AddN", "Sub", "Neg", "Sum", "Mean", "Cumsum"),
)


def _parts(inputs: Sequence[Value | ComplexValue], part: int) -> list[Value]:
    return [x.parts[part] if isinstance(x, ComplexValue) else x for x in inputs]


def _by_parts(rule: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(rule, assigned=())
    def on_both(*inputs: Value | ComplexValue, **attrs: Any) -> Any:
        real, imag = (rule(*_parts(inputs, part), **attrs) for part in (0, 1))
        return ComplexValue(real, imag) if isinstance(real, Value) else [*map(ComplexValue, real, imag)]

    return on_both


# This imports the other families, so none of them may import this one.
_REAL_RULES = all_rules()

for _name in BY_PARTS:
    complex_rule(_name)(_by_parts(_REAL_RULES[_name].function))


@complex_rule("Shape")
def shape(x: ComplexValue, *, out_type: DType) -> Value:
    return _REAL_RULES["Shape"].function(x.real, out_type=out_type)


@complex_rule("Size")
def size(x: ComplexValue, *, out_type: DType) -> Value:
    return _REAL_RULES["Size"].function(x.real, out_type=out_type)
