"""Draws of classes by their logits."""

from __future__ import annotations

import math

from tfg_dialect.dtypes import DType
from tfg_dialect.semantics.errors import require
from tfg_dialect.stablehlo import building as hlo
from tfg_dialect.stablehlo.base import StaticType
from tfg_dialect.stablehlo.values import Value
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.indexing import take_in_batches
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.reductions import running_sum
from tfg_dialect.transforms.rewriting.stablehlo.lowerings.seeded_random import Stream
from tfg_dialect.transforms.rewriting.stablehlo.table import lowering

__all__ = ["draw_classes"]


def draw_classes(logits: Value, fractions: Value) -> Value:
    """A class for each of the float64 `fractions` in a row. A logit that is not finite has no chance."""
    require(logits.rank == 2 and logits.shape[1], "it needs a matrix of logits")
    wide, classes = hlo.convert(logits, DType.FLOAT64), logits.shape[1]
    is_finite = hlo.is_finite(wide)
    highest = hlo.reduce(hlo.select(is_finite, wide, -math.inf), [1], hlo.maximum, -math.inf)
    totals = running_sum(hlo.select(is_finite, hlo.exponential(wide - highest[:, None]), 0), 1)
    targets = fractions * totals[:, -1:]

    def bisect(step: Value, passed: Value) -> list[Value]:
        further = hlo.minimum(passed + step, classes)
        return [step / 2, hlo.select(take_in_batches(totals, further - 1, 1) <= targets, further, passed)]

    start = [
        hlo.constant(2 ** (classes.bit_length() - 1), DType.INT32),
        hlo.full(targets.shape, 0, DType.INT32),
    ]
    return hlo.while_loop(lambda step, _: step > 0, bisect, start)[1]


@lowering("StatelessMultinomial")
def multinomial(logits: Value, _count: Value, seed: Value, *, result: StaticType) -> Value:
    """As on one thread. TensorFlow draws other numbers where it shares the rows among several."""
    fractions = Stream.of(seed).fractions(math.prod(result.shape), DType.FLOAT64)
    return hlo.convert(draw_classes(logits, hlo.reshape(fractions, result.shape)), result.dtype)
