"""Ops on the bits of integers."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import binary, unary
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input
from tfg_dialect.semantics.ops.smt_support.elementwise import elementwise
from tfg_dialect.semantics.ops.smt_support.floats import larger, smaller
from tfg_dialect.semantics.ops.smt_support.scalars import Scalar, width_of

__all__: list[str] = []

define(
    "BitwiseAnd",
    kernel=binary(np.bitwise_and),
    types=INTEGERS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(lambda x, y: x & y),
)
define(
    "BitwiseOr",
    kernel=binary(np.bitwise_or),
    types=INTEGERS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(lambda x, y: x | y),
)
define(
    "BitwiseXor",
    kernel=binary(np.bitwise_xor),
    types=INTEGERS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(lambda x, y: x ^ y),
)
define(
    "Invert",
    kernel=unary(np.invert),
    types=INTEGERS,
    exact=True,
    shape=like_first_input,
    smt=elementwise(lambda x: ~x),
)


def _shift_count(y: Array) -> Array:
    return np.clip(y, 0, 8 * y.itemsize - 1)


def left_shift(x: Array, y: Array) -> Array:
    return x << _shift_count(y)


def _shift_count_smt(y: Scalar) -> Scalar:
    return smaller(larger(y, 0), width_of(y.dtype) - 1)


define(
    "LeftShift",
    kernel=left_shift,
    types=INTEGERS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(lambda x, y: x << _shift_count_smt(y)),
)


def right_shift(x: Array, y: Array) -> Array:
    return x >> _shift_count(y)


define(
    "RightShift",
    kernel=right_shift,
    types=INTEGERS,
    exact=True,
    shape=broadcasting,
    smt=elementwise(lambda x, y: x >> _shift_count_smt(y)),
)
