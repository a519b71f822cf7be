"""What "within rounding" means: which inputs it speaks of, and how far noise in the last bits moves a result."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from typing import Any

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.ir.traits import Elementwise, RunsFunctions
from tfg_dialect.semantics.ops.core.computing import evaluate, evaluate_exactly, has_kernel
from tfg_dialect.semantics.running.comparison import in_double_precision, is_inexact

__all__ = ["Noise", "Rounding", "is_finite", "is_float", "is_moderate", "is_moderate_constant", "moderated"]

_MODERATE, _MODERATE_FLOAT16 = (1e-6, 1e6), (1 / 16, 8.0)
"""A product of several such numbers neither overflows nor underflows, in whichever order it is taken."""
_SMALLEST_EPSILON = 1e-13
_LAST_BITS = 2


def is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and is_inexact(value)


def is_finite(value: Any) -> bool:
    return not is_float(value) or bool(np.isfinite(value).all())


def moderated(x: Array) -> Array:
    """With each finite number that is not zero brought to a moderate size."""
    if not is_float(x):
        return x
    if x.dtype.kind == "c":
        result = np.empty_like(x)
        result.real, result.imag = moderated(np.real(x)), moderated(np.imag(x))
        return result
    low, high = _MODERATE_FLOAT16 if DType.from_numpy(x.dtype) is DType.FLOAT16 else _MODERATE
    wide = x.astype(np.float64)
    clipped = np.copysign(np.clip(np.abs(wide), low, high), wide)
    return np.where(np.isfinite(wide) & (wide != 0), clipped, wide).astype(x.dtype)


def is_moderate(x: Array) -> bool:
    return not is_float(x) or moderated(x).tobytes() == x.tobytes()


def is_moderate_constant(x: Array) -> bool:
    """One number may also be as small as the epsilons are that keep a divisor from zero."""
    is_epsilon = x.size == 1 and is_float(x) and _SMALLEST_EPSILON <= abs(complex(x.flat[0])) < _MODERATE[0]
    return is_moderate(x) or (is_epsilon and DType.from_numpy(x.dtype) is not DType.FLOAT16)


class Rounding(Enum):
    """Where the last bits of a node may be off."""

    OUTPUTS = auto()
    """In the results of a function such as Exp."""
    OPERANDS_TOO = auto()
    """Also in what was rounded before it came in."""
    WHERE_NEEDED = auto()
    """The same, for an op that is exact as long as the numbers have few digits."""
    EVERYWHERE = auto()
    """In all inputs and outputs: the error of a sum goes with the size of its terms, which may cancel."""

    @classmethod
    def of(
        cls, node: NodeOp, inputs: Sequence[Any], outputs: Sequence[Any], is_exact_rule: bool
    ) -> Rounding | None:
        """For an exact rule only the nodes count for which TensorFlow may give other bits than the interpreter."""
        if not any(map(is_float, inputs)) or not has_kernel(node.op_type) or node.has_trait(RunsFunctions):
            return None
        if not any(map(is_float, outputs)) or _has_tensorflows_bits(node, inputs):
            return None if is_exact_rule else cls.WHERE_NEEDED
        if not node.has_trait(Elementwise):
            return cls.EVERYWHERE
        return cls.OUTPUTS if is_exact_rule else cls.OPERANDS_TOO


def _has_tensorflows_bits(node: NodeOp, inputs: Sequence[Any]) -> bool:
    try:
        return evaluate_exactly(node.op_type, inputs, node.attrs, node.signature) is not None
    except TfgError:
        return False


class Noise:
    """Runs nodes with noise in their last bits. `sign` turns all of it round."""

    def __init__(self, seed: int, sign: int) -> None:
        self._generator, self._sign = np.random.default_rng(seed), sign

    def run(self, node: NodeOp, inputs: Sequence[Any], rounding: Rounding) -> list[Any]:
        noisy = [self._input(x, rounding) if is_float(x) else x for x in inputs]
        outputs: list[Any] = evaluate(node.op_type, noisy, node.attrs, signature=node.signature)
        is_exact: Any = False
        if rounding is Rounding.WHERE_NEEDED:
            plain = [
                _is_plain(x) if node.has_trait(Elementwise) else _is_plain(x).all()
                for x in inputs
                if is_float(x)
            ]
            is_exact = reduce(np.logical_and, plain)
        return [self._output(x, is_exact) if is_float(x) else x for x in outputs]

    def _input(self, x: Array, rounding: Rounding) -> Array:
        if rounding is Rounding.OUTPUTS:
            return x
        # An exponent or a tie must remain what it is.
        is_whole = (np.real(x) % 1 == 0) & (np.imag(x) == 0) & (np.abs(x) < 0.25 / _limits(x).eps)
        stays = rounding is not Rounding.EVERYWHERE and is_whole | _is_plain(x)
        return np.where(stays, x, self._disturbed(x, 0))

    def _output(self, x: Array, is_exact: Any) -> Array:
        """A result that has underflowed is off by up to the smallest normal number."""
        return np.where(is_exact & _is_plain(x), x, self._disturbed(x, 2 * float(_limits(x).tiny)))

    def _disturbed(self, x: Array, floor: float) -> Array:
        wide: Any = in_double_precision(x)
        factors = self._sign * self._generator.choice([-1.0, -0.5, 0.5, 1.0], x.shape)
        relative = np.where(np.isfinite(wide), wide, 0) * float(_limits(x).eps) * _LAST_BITS
        return np.asarray(wide + factors * (relative + floor)).astype(x.dtype)


def _limits(x: Array) -> Any:
    return ml_dtypes.finfo(x.dtype)


def _is_plain(x: Array) -> Any:
    """Small multiples of a quarter, whose sums and products need no rounding."""
    quarters = x.astype(np.complex128) * 4
    return (
        (quarters.imag == 0)
        & (quarters.real % 1 == 0)
        & (np.abs(quarters) <= 2 ** ((_limits(x).nmant + 1) // 2))
    )
