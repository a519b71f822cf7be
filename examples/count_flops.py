"""An analysis: tfg-opt dense.pbtxt --load count_flops.py -p 'count-flops{batch=8}' -o /dev/null"""

import math
import sys
from collections import Counter
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg

# For each op, how many products are summed into one element of its result, given the shape of input 1.
TERMS = {
    "MatMul": lambda node, b: b[-1:] if node.attr("transpose_b") else b[-2:-1],
    "BatchMatMulV2": lambda node, b: b[-1:] if node.attr("adj_y") else b[-2:-1],
    "Conv2D": lambda node, kernel: kernel[:3],
    "DepthwiseConv2dNative": lambda node, kernel: kernel[:2],
}


@dataclass(frozen=True)
class CountFlops(tfg.TfgPass):
    """Counts the multiplications and additions of the graph's matrix products and convolutions.

    Those inside functions are not counted, so run tfg-inline first.
    """

    name = "count-flops"

    batch: int = field(default=1, metadata={"help": "stands for an unknown first size"})

    def run(self, module: ModuleOp) -> bool:
        shapes, flops, unknown = tfg.ShapeAnalysis(module), Counter(), []
        for node in tfg.graph_of(module).nodes:
            if node.op_type in TERMS:
                result, weights = (shapes.info(v).static_shape for v in (node.outputs[0], node.inputs[1]))
                sizes = [None]
                if result and weights:
                    first = self.batch if result[0] is None else result[0]
                    sizes = [first, *result[1:], *TERMS[node.op_type](node, weights)]
                if None in sizes:
                    unknown.append(node.node_name)
                else:
                    flops[node.op_type] += 2 * math.prod(sizes)
        for name, count in [*flops.most_common(), ("total", flops.total())]:
            print(f"{name}: {count:,}", file=sys.stderr)
        if unknown:
            print(f"not counted, for lack of shapes: {', '.join(unknown)}", file=sys.stderr)
        return False
