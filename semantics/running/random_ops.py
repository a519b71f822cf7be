"""Random ops. They have TensorFlow's distributions but not its numbers, so they are not among the kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.errors import KernelError, Unsupported
from tfg_dialect.semantics.kernels.operands import scalar, sizes
from tfg_dialect.semantics.kernels.values import Array

__all__ = ["RANDOM_OPS", "draw"]


def _uniform(generator: np.random.Generator, dtype: np.dtype[Any], shape: Sequence[int]) -> Any:
    """On a grid that the type holds exactly, also after adding 1, so that nothing rounds up to 1."""
    steps = 2 ** {"bfloat16": 7, "float16": 10, "float32": 23}.get(dtype.name, 52)
    return generator.integers(0, steps, shape) / steps


def _truncated_normal(generator: np.random.Generator, _: np.dtype[Any], shape: Sequence[int]) -> Any:
    values = np.asarray(generator.standard_normal(shape))
    while (outside := np.abs(values) >= 2).any():
        values[outside] = generator.standard_normal(int(outside.sum()))
    return values


RANDOM_OPS: dict[str, Callable[..., Any]] = {
    "RandomUniform": _uniform,
    "RandomUniformInt": lambda generator, _, shape, *ends: generator.integers(*map(scalar, ends), shape),
    "RandomStandardNormal": lambda generator, _, shape: generator.standard_normal(shape),
    "TruncatedNormal": _truncated_normal,
}


def draw(node: NodeOp, inputs: Sequence[Array], generator: np.random.Generator | None) -> list[Array]:
    if generator is None:
        raise Unsupported("its result is random")
    if (dtype := dtype_of(node.outputs[0])) is None:
        raise Unsupported("its type is not stated")
    try:
        values = RANDOM_OPS[node.op_type](generator, dtype.numpy, sizes(inputs[0]), *inputs[1:])
    except ValueError as error:
        raise KernelError(str(error)) from error
    return [np.asarray(values).astype(dtype.numpy)]
