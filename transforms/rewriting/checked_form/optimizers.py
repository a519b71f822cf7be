"""Traces optimizer updates, by running each kernel's formula on proxies that record the ops."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.semantics.errors import Unsupported
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.transforms.rewriting.checked_form.recorder import Recorder
from tfg_dialect.transforms.rewriting.checked_form.rules import traces
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import Reference
from tfg_dialect.transforms.rewriting.checked_form.variables import Variable, store

__all__: list[str] = []

_OPS = {
    np.add: "AddV2",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.true_divide: "RealDiv",
    np.maximum: "Maximum",
    np.absolute: "Abs",
    np.sqrt: "Sqrt",
}


class _Recorded(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, g: Recorder, tensor: Tensor) -> None:
        self.g, self.tensor = g, tensor

    def __array_ufunc__(self, ufunc: np.ufunc, _: str, *operands: Any) -> _Recorded:
        tensors = [operand.tensor if isinstance(operand, _Recorded) else operand for operand in operands]
        return _Recorded(self.g, getattr(self.g, _OPS[ufunc])(*tensors))


@traces(
    "ApplyGradientDescent", "ApplyMomentum", "ApplyAdagrad", "ApplyAdagradV2", "ApplyAdadelta", on=Variable
)
@traces("ApplyRMSProp", "ApplyCenteredRMSProp", "ApplyAdam", "ApplyAdaMax", on=Variable)
@traces("ResourceApplyGradientDescent", "ResourceApplyMomentum", "ResourceApplyKerasMomentum", on=Variable)
@traces("ResourceApplyAdagrad", "ResourceApplyAdagradV2", "ResourceApplyAdadelta", on=Variable)
@traces("ResourceApplyRMSProp", "ResourceApplyCenteredRMSProp", "ResourceApplyAdam", on=Variable)
@traces("ResourceApplyAdamWithAmsgrad", "ResourceApplyAdaMax", on=Variable)
def _step(t: Tracer, node: NodeOp, *inputs: Variable | Tensor) -> Reference | None:
    record = record_of(node.op_type)
    if record is None or record.kernel is None or not hasattr(record.kernel.function, "__wrapped__"):
        raise Unsupported("a plugin has replaced its kernel")
    variables = [value for value in inputs if not isinstance(value, Tensor)]
    operands = [_Recorded(t.g, value if isinstance(value, Tensor) else t.read(value)) for value in inputs]
    results = inspect.unwrap(record.kernel.function)(*operands, **record.kernel.pick(node.attrs))
    stored = [store(t, variable, result.tensor) for variable, result in zip(variables, results, strict=True)]
    return stored[0]
