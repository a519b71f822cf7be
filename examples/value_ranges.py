"""Finds ranges, ignoring NaNs: tfg-opt MODEL --load value_ranges.py -p value-ranges -o /dev/null"""

import numpy as np

from tfg_dialect import NodeOp
from tfg_dialect.analysis import ForwardAnalysis, PrintAnalysis

Range = tuple[float, float]


class Ranges(ForwardAnalysis[Range]):
    top = (-np.inf, np.inf)

    def join(self, a: Range, b: Range) -> Range:
        return min(a[0], b[0]), max(a[1], b[1])

    def transfer(self, node: NodeOp, *inputs: Range) -> Range | None:
        if node.op_type == "Const" and node.attr("dtype").is_floating:
            value = node.attr("value")
            return (value.min(), value.max()) if value.size and np.isfinite(value).all() else self.top
        if node.op_type == "Mul" and np.isfinite(inputs).all():
            corners = [a * b for a in inputs[0] for b in inputs[1]]  # These round as the node itself does.
            return min(corners), max(corners)
        if node.op_type == "Fill":
            return inputs[1]
        return {"Sigmoid": (0, 1), "Tanh": (-1, 1), "Relu": (0, np.inf)}.get(node.op_type)


class ValueRanges(PrintAnalysis):
    name, analysis = "value-ranges", Ranges
