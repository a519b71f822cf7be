"""Stores weights in 8 bits: tfg-opt frozen.pb --load quantize_weights.py -p quantize-weights -o small.pb"""

from dataclasses import dataclass, field

import numpy as np

import tfg_dialect as tfg
from tfg_dialect.rules import Cast, Const, Match, Mul, Rule, RulePass, Term, rule


@dataclass(frozen=True)
class QuantizeWeights(RulePass):
    """Turns large float32 constants into int8 and a scale for each slice of the last axis.

    Results change a little. Run it last, since constant folding may undo it.
    """

    name = "quantize-weights"

    min_size: int = field(default=1024, metadata={"help": "leave constants with fewer elements unchanged"})

    def active_rules(self) -> list[Rule]:
        @rule(Const(dtype=tfg.DType.FLOAT32))
        def quantize(match: Match) -> Term | None:
            weights = match.constant(match.root.outputs[0])
            # Skipping vectors also keeps the rule from matching the scales that it creates.
            if weights is None or weights.ndim < 2 or weights.size < max(self.min_size, 1):
                return None
            if not np.isfinite(weights).all():
                return None
            peak = np.abs(weights).max(axis=tuple(range(weights.ndim - 1)))
            scale = np.maximum(peak / np.float32(127), np.finfo(np.float32).tiny)
            return Mul(Cast(np.round(weights / scale).astype(np.int8), DstT=tfg.DType.FLOAT32), scale)

        return [quantize]
