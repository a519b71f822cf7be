"""Ops that add a bias vector along the channel axis, and their gradient."""

from __future__ import annotations

from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.errors import require
from tfg_dialect.semantics.ops.arithmetic import add_smt
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.geometry.axes import channel_axis
from tfg_dialect.semantics.ops.kernel_support.float_mode import arithmetic
from tfg_dialect.semantics.ops.kernel_support.type_sets import NUMBERS
from tfg_dialect.semantics.ops.reductions import sum_over
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, SymbolicShape, merge_dims
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__: list[str] = []


@arithmetic
def bias_add(x: Array, bias: Array, *, data_format: str = "NHWC") -> Array:
    axis = channel_axis(data_format, x.ndim)
    require(x.ndim >= 2 and bias.shape == (x.shape[axis],), f"bias {bias.shape} does not fit {x.shape}")
    return x + bias.reshape(bias.shape + (1,) * (x.ndim - 1 - axis))


def bias_add_shape(x: TensorInfo, bias: TensorInfo, *, data_format: str = "NHWC") -> SymbolicShape:
    if x.shape is None:
        return None
    dims, axis = list(x.shape), channel_axis(data_format, len(x.shape))
    dims[axis] = merge_dims(dims[axis], *bias.dims(1))
    return tuple(dims)


def bias_add_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy, g.BiasAddGrad(dy, data_format=node.attr("data_format"))]


def bias_add_smt(x: SymbolicTensor, bias: SymbolicTensor, *, data_format: str) -> SymbolicTensor:
    require(x.rank >= 2, "the input must have two axes or more")
    axis = channel_axis(data_format, x.rank)
    bias.require_shape((x.shape[axis],))
    return add_smt(x, bias.moved(x.shape, lambda index: (index[axis],)))


define(
    "BiasAdd",
    kernel=bias_add,
    types=NUMBERS,
    exact=True,
    shape=bias_add_shape,
    gradient=bias_add_gradient,
    smt=bias_add_smt,
)

define("BiasAddV1", decomposition=lambda g, x, bias: g.BiasAdd(x, bias))


@arithmetic
def bias_add_grad(gradient: Array, *, data_format: str = "NHWC") -> Array:
    require(gradient.ndim >= 2, "the gradient must have two axes or more")
    kept = channel_axis(data_format, gradient.ndim)
    return sum_over(gradient, tuple(axis for axis in range(gradient.ndim) if axis != kept))


def bias_add_grad_shape(x: TensorInfo, *, data_format: str = "NHWC") -> PartialShape:
    return (None if x.shape is None else x.shape[channel_axis(data_format, len(x.shape))],)


define("BiasAddGrad", kernel=bias_add_grad, types=NUMBERS, shape=bias_add_grad_shape)
