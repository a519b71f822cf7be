"""Tells a mistake of a pass from rounding that the graph amplifies.

A Softmax of large numbers, a cancellation or an ArgMax can turn the last bit into a large difference. So the graph
from before the pass runs again, with noise of a few bits on each result that the new graph does not reproduce. An
element that this noise moves as far as the pass did is no evidence against the pass.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Constant, Elementwise, Idempotent, Involution
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.semantics.running.checking.trials import Result, Trial
from tfg_dialect.semantics.running.checking.version import Version
from tfg_dialect.semantics.running.comparison import digest, in_double_precision, is_inexact, typical_size

__all__ = ["noisy_results", "slack_of"]

_PAIRS_OF_RUNS = 4
_PAIRS_WITH_NARROW_FLOATS = 12
"""Their noise is all that excuses a float32 result of them, and in some element of many it cancels four times."""
_MARGIN = 8
"""A pass may move an element so many times as far as the noise did."""
_FEW_ELEMENTS = 16


def noisy_results(
    before: Version, after: Version | None, trial: Trial, expected: Result, tolerance: float | None
) -> Iterator[Result]:
    """With a `tolerance`, the noise is as large as that allows, and constants get it too.

    Values that `after` reproduces get none. It is None for a version that the interpreter does not run.
    """
    reproduced: set[Hashable] = set()

    def note(node: NodeOp, inputs: Sequence[Any], outputs: list[Any]) -> list[Any]:
        reproduced.update(digest(x) for x in outputs if _is_float(x))
        return outputs

    if after is not None:
        after.run(trial, expected, note)
    for number in range(2 * _PAIRS_WITH_NARROW_FLOATS):
        # Opposite noise in the two runs of a pair is sure to tip a near tie both ways.
        noise = _Noise(
            reproduced, np.random.default_rng(number // 2), (-1) ** number, tolerance, after is None
        )
        yield before.run(trial, expected, noise)
        if not noise.is_used or (number + 1 >= 2 * _PAIRS_OF_RUNS and not noise.was_narrow):
            return


def slack_of(expected: Any, noisy: Any) -> Any:
    """How far each element may be off, given one noisy run. None if the noise changed more than elements."""
    if not isinstance(noisy, np.ndarray) or noisy.shape != expected.shape:
        return None
    if not is_inexact(expected):
        return np.where(expected != noisy, np.inf, 0.0)
    with np.errstate(all="ignore"):
        a, b = in_double_precision(expected), in_double_precision(noisy)
        moved = np.where(a == b, 0.0, np.nan_to_num(_MARGIN * np.abs(a - b), nan=np.inf, posinf=np.inf))
        moved = np.where(np.isnan(a) & np.isnan(b), 0.0, moved)
        return np.where((a == b) & (np.signbit(a.real) != np.signbit(b.real)), math.ulp(0), moved)


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > 0 and is_inexact(value)


class _Noise:
    def __init__(
        self,
        reproduced: set[Hashable],
        generator: np.random.Generator,
        sign: int,
        tolerance: float | None,
        has_other_kernels: bool,
    ) -> None:
        self._reproduced, self._generator, self._sign, self._tolerance = (
            reproduced,
            generator,
            sign,
            tolerance,
        )
        self._has_other_kernels, self.is_used, self.was_narrow = has_other_kernels, False, False

    def __call__(self, node: NodeOp, inputs: Sequence[Any], outputs: list[Any]) -> list[Any]:
        if not (_may_round(node, inputs, outputs) or (self._tolerance and node.has_trait(Constant))):
            return outputs
        is_new = (_is_float(x) and 0 not in x.strides and digest(x) not in self._reproduced for x in outputs)
        return [
            self._disturbed(node, inputs, x) if new else x for x, new in zip(outputs, is_new, strict=True)
        ]

    def _disturbed(self, node: NodeOp, inputs: Sequence[Any], x: Any) -> Any:
        self.is_used = True
        self.was_narrow |= x.itemsize <= 2
        step = float(ml_dtypes.finfo(x.dtype).eps)
        level = max(step * (16 if step < 1e-4 else 2), (self._tolerance or 0) / _MARGIN)
        wide = in_double_precision(x)
        size = np.abs(wide)
        is_exact = bool((record := record_of(node.op_type)) and record.exact)
        if node.has_trait(Elementwise):
            # Another runtime's Sigmoid or Tanh may stop a bit short of 1.
            if not self._tolerance and step < 1e-4 and (is_exact or not self._has_other_kernels):
                # A result with few significant bits, such as 2.5, was not rounded.
                size = np.where(np.frexp(size)[0] * 2**11 % 1 == 0, 0, size)
            if self._has_other_kernels and node.op_type == "Sigmoid":
                # ONNX Runtime adds 0.5 last, so results near 0 have the error of those near 1.
                size = size + step / level
        else:
            # The error of a sum goes with the size of its terms, which may cancel.
            terms = [typical_size(term) for term in inputs if x.size < _FEW_ELEMENTS and _is_float(term)]
            size = size + max(typical_size(wide), math.prod(terms) if terms else 0)
        factors = self._sign * self._generator.choice([-1.0, -0.6, 0.6, 1.0], x.shape)
        noise = np.nan_to_num(level * size * factors, posinf=0, neginf=0)
        # TensorFlow does not promise the sign of a zero from an inexact kernel.
        zeros = wide if is_exact else wide * self._sign
        return np.asarray(np.where(noise == 0, np.where(wide == 0, zeros, wide), wide + noise)).astype(
            x.dtype
        )


def _may_round(node: NodeOp, inputs: Sequence[Any], outputs: Sequence[Any]) -> bool:
    """Moving data, Neg, Abs and Floor do not. The rounding of a cast is its purpose, which no pass may change."""
    record = record_of(node.op_type)
    if record is None or not (record.kernel or record.decomposition):
        return False
    is_move = record.types is None and not node.has_trait(Elementwise)
    is_cast = len(inputs) == 1 and len({getattr(x, "dtype", None) for x in (*inputs, *outputs)}) > 1
    if record.exact and (is_move or is_cast):
        return False
    return bool(inputs) and not (node.has_trait(Idempotent) or node.has_trait(Involution))
