"""Ops that return their input unchanged or check it, such as Identity and Assert."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.types import Shape, fits
from tfg_dialect.semantics.errors import KernelError, require
from tfg_dialect.semantics.ops.core.builders import Backward, Builder, Gradients, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.copying import copy_of
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.type_sets import BOOL, FLOATS, NUMBERS
from tfg_dialect.semantics.ops.kernel_support.values import Ref, RuntimeValue
from tfg_dialect.semantics.ops.shape_support.common_rules import like_first_input, no_outputs
from tfg_dialect.semantics.ops.shape_support.dims import PartialShape, merge_shapes
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.semantics.ops.smt_support.conditions import require_that
from tfg_dialect.semantics.ops.smt_support.sizes import is_equal
from tfg_dialect.semantics.ops.smt_support.tensors import SymbolicTensor

__all__ = ["identity", "identity_gradient", "identity_shape"]


def identity(*values: RuntimeValue) -> Sequence[RuntimeValue]:
    return values


def identity_shape(*inputs: TensorInfo) -> list[TensorInfo]:
    return list(inputs)


def identity_gradient(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return dy


define(
    "Identity",
    "IdentityN",
    kernel=identity,
    exact=True,
    takes_handles=True,
    shape=identity_shape,
    gradient=identity_gradient,
    smt=identity,
)

define(
    "StopGradient",
    kernel=identity,
    exact=True,
    takes_handles=True,
    shape=identity_shape,
    gradient=no_gradient,
    smt=identity,
)

define("PreventGradient", kernel=identity, exact=True, takes_handles=True, shape=identity_shape, smt=identity)
define("DeepCopy", kernel=identity, exact=True, takes_handles=True, shape=identity_shape)
define(
    "GuaranteeConst",
    "DebugGradientIdentity",
    "DebugIdentity",
    "DebugIdentityV2",
    "DebugIdentityV3",
    "Copy",
    "CopyHost",
    "_EagerConst",
    "_ListToArray",
    "_ArrayToList",
    kernel=identity,
    exact=True,
    shape=identity_shape,
)


def snapshot(x: Array) -> Array:
    return copy_of(x)


define("Snapshot", kernel=snapshot, types=NUMBERS | BOOL, exact=True, shape=identity_shape, smt=identity)


def ref_identity(ref: Ref) -> Ref:
    return ref


define("RefIdentity", kernel=ref_identity, exact=True, takes_ref=True, shape=identity_shape)


def ensure_shape(x: Array, *, shape: Shape) -> Array:
    require(fits(x.shape, shape), f"shape {x.shape} does not match the expected {shape}")
    return x


def ensured_shape(x: TensorInfo, *, shape: PartialShape) -> TensorInfo:
    return replace(x, shape=merge_shapes(x.shape, shape))


def ensure_shape_smt(x: SymbolicTensor, *, shape: Shape) -> SymbolicTensor:
    if shape is not None:
        require(len(shape) == x.rank, f"the input's rank does not match the expected shape {shape}")
        require_that(*(is_equal(a, b) for a, b in zip(x.shape, shape, strict=True) if b is not None))
    return x


define(
    "EnsureShape",
    kernel=ensure_shape,
    exact=True,
    shape=ensured_shape,
    gradient=identity_gradient,
    smt=ensure_shape_smt,
)


def check_numerics(x: Array, *, message: str) -> Array:
    require(np.isfinite(x).all(), f"{message}: the tensor has a NaN or an infinity")
    return x


def check_numerics_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.node(node.op_type, dy, message=f"the gradient of: {node.attr('message')}").outputs[0]]


define(
    "CheckNumerics",
    "CheckNumericsV2",
    kernel=check_numerics,
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    gradient=check_numerics_gradient,
)


def assert_true(condition: Array, *data: Array, summarize: int = 3) -> None:
    if not scalar(condition):
        shown = (str(x.ravel()[: summarize if summarize >= 0 else None].tolist()) for x in data)
        raise KernelError(f"assertion failed: {' '.join(shown)}")


define("Assert", kernel=assert_true, exact=True, shape=no_outputs)


def no_op() -> None:
    """It exists for its control edges."""


define("NoOp", kernel=no_op, exact=True, shape=no_outputs)


def print_text(text: Array) -> None:
    """Nothing is printed: a check runs a graph many times, and a command's output may be a model."""
    scalar(text)


def print_tensors(x: RuntimeValue, *printed: RuntimeValue) -> RuntimeValue:
    return x


define("PrintV2", kernel=print_text, exact=True, shape=no_outputs)
define("Print", kernel=print_tensors, exact=True, takes_handles=True, shape=like_first_input)


def accumulate(g: Builder, *terms: SSAValue) -> SSAValue:
    return g.AddN(list(terms))


def accumulate_shape(*terms: TensorInfo, shape: PartialShape) -> PartialShape:
    return merge_shapes(shape, *(x.shape for x in terms))


# The terms are added in the order in which they arrive.
define("AccumulateNV2", decomposition=accumulate, exact=False, shape=accumulate_shape)
