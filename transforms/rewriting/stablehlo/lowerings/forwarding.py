"""The ops that give a constant, or pass their inputs on."""

from __future__ import annotations

from tfg_dialect.ir.tensor import Array
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__: list[str] = []


@lowering("Const")
def constant(*, value: Array) -> Value:
    return hlo.constant(value)


@lowering("Identity", "IdentityN", "Snapshot", "StopGradient", "PreventGradient", "DeepCopy", "EnsureShape")
@lowering("GuaranteeConst", "DebugGradientIdentity", "DebugIdentity", "DebugIdentityV2", "DebugIdentityV3")
@lowering(
    "Copy", "CopyHost", "_EagerConst", "_ListToArray", "_ArrayToList", "XlaSharding", "XlaOptimizationBarrier"
)
def forward(*inputs: Value) -> list[Value]:
    return [*inputs]
