"""The ops that give a constant, or pass their inputs on."""

from __future__ import annotations

from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.complex_values import constant_of_any_type
from tfg_dialect.exporters.onnx.table import complex_rule, onnx_rule
from tfg_dialect.exporters.onnx.values import Value

__all__: list[str] = []

onnx_rule("Const")(lambda *, value: ox.constant(value))
complex_rule("Const")(lambda *, value: constant_of_any_type(value))

_FORWARDING = (
    *("Identity", "IdentityN", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy", "GuaranteeConst"),
    *("_EagerConst", "_ListToArray", "_ArrayToList", "XlaSharding", "XlaOptimizationBarrier"),
    *("Copy", "CopyHost", "DebugGradientIdentity", "DebugIdentity", "DebugIdentityV2", "DebugIdentityV3"),
)
_CHECKING = "EnsureShape", "CheckNumerics", "CheckNumericsV2"


@onnx_rule(*_FORWARDING, *_CHECKING)
@complex_rule("Identity")
def forward(*inputs: Value) -> list[Value]:
    """ONNX has no way to fail on purpose."""
    return [*inputs]
