"""Ops on the bits of integers."""

from __future__ import annotations

import numpy as np

from tfg_dialect.ir.tensor import Array
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.float_mode import binary, unary
from tfg_dialect.semantics.ops.kernel_support.type_sets import INTEGERS
from tfg_dialect.semantics.ops.shape_support.common_rules import broadcasting, like_first_input

__all__: list[str] = []

define("BitwiseAnd", kernel=binary(np.bitwise_and), types=INTEGERS, exact=True, shape=broadcasting)
define("BitwiseOr", kernel=binary(np.bitwise_or), types=INTEGERS, exact=True, shape=broadcasting)
define("BitwiseXor", kernel=binary(np.bitwise_xor), types=INTEGERS, exact=True, shape=broadcasting)
define("Invert", kernel=unary(np.invert), types=INTEGERS, exact=True, shape=like_first_input)


def _shift_count(y: Array) -> Array:
    return np.clip(y, 0, 8 * y.itemsize - 1)


def left_shift(x: Array, y: Array) -> Array:
    return x << _shift_count(y)


define("LeftShift", kernel=left_shift, types=INTEGERS, exact=True, shape=broadcasting)


def right_shift(x: Array, y: Array) -> Array:
    return x >> _shift_count(y)


define("RightShift", kernel=right_shift, types=INTEGERS, exact=True, shape=broadcasting)
