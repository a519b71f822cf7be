"""Rounding, tests for NaN and infinity, and NextAfter."""

from __future__ import annotations

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients, no_gradient
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import unary, without_subnormals
from tfg_dialect.semantics.ops.kernel_support.type_sets import FLOATS, INDICES, WIDE_FLOATS
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise, smt_arithmetic

__all__: list[str] = []

define(
    "Floor",
    kernel=unary(np.floor),
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x: x.floor()),
)

define(
    "Ceil",
    kernel=unary(np.ceil),
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x: x.ceil()),
)
define(
    "Rint",
    kernel=unary(np.rint),
    types=WIDE_FLOATS,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x: x.rint()),
)
define(
    "Round",
    kernel=unary(np.round),
    types=FLOATS | INDICES,
    exact=True,
    shape=like_first_input,
    gradient=no_gradient,
    smt=smt_arithmetic(lambda x: x.rint()),
)
define(
    "IsNan",
    kernel=unary(np.isnan),
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    smt=elementwise(lambda x: x.is_nan()),
)
define(
    "IsInf",
    kernel=unary(np.isinf),
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    smt=elementwise(lambda x: x.is_inf()),
)
define(
    "IsFinite",
    kernel=unary(np.isfinite),
    types=FLOATS,
    exact=True,
    shape=like_first_input,
    smt=elementwise(lambda x: x.is_finite()),
)


@without_subnormals
def next_after(x: Array, towards: Array) -> Array:
    return np.nextafter(x, towards)


def next_after_gradient(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return g.unbroadcast(node.inputs, [dy, g.ZerosLike(dy)])


define(
    "NextAfter",
    kernel=next_after,
    types=WIDE_FLOATS,
    exact=True,
    shape=broadcasting,
    gradient=next_after_gradient,
)
