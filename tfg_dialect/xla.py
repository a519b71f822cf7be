"""Two helpers for code that registers and runs XLA kernels."""

from __future__ import annotations

import itertools
import secrets

from tfg_dialect.dtypes import DType
from tfg_dialect.proto.schemas import Proto

__all__ = ["add_dtype_to_kernel_constraint", "random_seed"]

_counter = itertools.count(secrets.randbits(31))
_ODD_STRIDE = 0x61C88647


def add_dtype_to_kernel_constraint(kernel_def: Proto, attr_name: str, dtype: DType) -> None:
    """Allows `dtype` for the attribute `attr_name` of `kernel_def`. One without a constraint stays free."""
    for constraint in kernel_def.constraint:
        if constraint.name == attr_name:
            constraint.allowed_values.list.type.append(int(dtype))


def random_seed() -> int:
    """An odd 32-bit number, since some back ends give only zeros for the seed 0. None repeats in 2^31 calls."""
    return (next(_counter) * _ODD_STRIDE % 2**31) * 2 + 1
