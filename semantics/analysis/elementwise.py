"""Whether a function of scalars may be called on whole tensors instead."""

from __future__ import annotations

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Constant, DoesNothing, Elementwise, FillsLike, Forwards, Reinterprets
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.calls import resolve_call, resolve_reference
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo

__all__ = ["is_elementwise"]

_SCALAR_OR_ITS_SHAPE = {(), (0,)}


def is_elementwise(module: ModuleOp, reference: Attribute) -> bool:
    """Whether each element of the named function's results depends only on that element of its arguments."""
    if (call := resolve_reference(module, reference)) is None:
        return False
    functions = reachable([call.function], _callees)
    return all(resolve_call(node) or _is_elementwise(node) for f in functions for node in f.nodes)


def _callees(function: FuncOp) -> list[FuncOp]:
    return [call.function for call in map(resolve_call, function.nodes) if call]


def _small_constant(node: NodeOp | None) -> TensorInfo | None:
    value = node.attributes.get("value") if node is not None and node.has_trait(Constant) else None
    if isinstance(value, TensorAttr) and value.shape in _SCALAR_OR_ITS_SHAPE and value.is_readable:
        return TensorInfo.of_constant(value.numpy())
    return None


def _builds_a_scalar(node: NodeOp) -> bool:
    """jax2tf makes a scalar constant by filling or broadcasting to an empty shape."""
    inputs = [_small_constant(producer(value)) for value in node.inputs]
    if not inputs or None in inputs or node.signature is None or node.signature.is_stateful:
        return False
    try:
        return [info.shape for info in infer(node.op_type, [*filter(None, inputs)], node.attrs)] == [()]
    except TfgError:
        return False


def _is_elementwise(node: NodeOp) -> bool:
    if node.has_trait(Constant):
        return _small_constant(node) is not None
    if node.has_trait(Reinterprets):  # Between types of different widths, it adds or drops an axis.
        dtypes = [dtype_of(value) for value in (*node.inputs, *node.outputs)]
        widths = {np.dtype(dtype.numpy).itemsize if dtype and dtype.is_numeric else None for dtype in dtypes}
        return len(widths) == 1 and None not in widths
    return any(map(node.has_trait, (Elementwise, FillsLike, Forwards, DoesNothing))) or _builds_a_scalar(node)
