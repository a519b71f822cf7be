"""XLA's own branch and loop. Unlike If and While, TensorFlow never lowers them to Switch and Merge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import Attribute

from tfg_dialect.semantics.errors import LimitExceeded, require
from tfg_dialect.semantics.ops.core.records import define
from tfg_dialect.semantics.ops.kernel_support.attribute_tests import always
from tfg_dialect.semantics.ops.kernel_support.callbacks import call
from tfg_dialect.semantics.ops.kernel_support.operands import scalar
from tfg_dialect.semantics.ops.kernel_support.values import RuntimeValue, SessionState

__all__: list[str] = []

_MAX_ITERATIONS = 2**21
"""The interpreter's limit on steps does not end a loop whose functions have no nodes."""


def _is_true(values: Sequence[Any]) -> bool:
    require(
        len(values) == 1 and isinstance(values[0], np.ndarray) and values[0].dtype == bool,
        "the predicate must be one boolean",
    )
    return scalar(values[0])


def branch(
    predicate: RuntimeValue,
    *inputs: RuntimeValue,
    state: SessionState,
    then_branch: Attribute,
    else_branch: Attribute,
) -> list[RuntimeValue]:
    return call(state, then_branch if _is_true([predicate]) else else_branch, inputs)


define("XlaIf", kernel=branch, takes_handles=True, cpu_refuses=always)


def loop(
    *inputs: RuntimeValue, state: SessionState, cond: Attribute, body: Attribute
) -> Sequence[RuntimeValue]:
    values: Sequence[RuntimeValue] = inputs
    for _ in range(_MAX_ITERATIONS):
        if not _is_true(call(state, cond, values)):
            return values
        values = call(state, body, values)
    raise LimitExceeded(f"the loop runs more than {_MAX_ITERATIONS} times")


define("XlaWhile", kernel=loop, takes_handles=True, cpu_refuses=always)
