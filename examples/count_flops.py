"""Prints FLOPs by op: tfg-opt dense.pbtxt --load count_flops.py -p 'count-flops{batch=8}' -o /dev/null"""

import sys
from collections import Counter
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

import tfg_dialect as tfg
from tfg_dialect.analysis import Costs


@dataclass(frozen=True)
class CountFlops(tfg.TfgPass):
    """Counts the floating-point operations of one run, by op."""

    name = "count-flops"
    forms = tfg.Form.REGIONS

    batch: int = field(default=1, metadata={"help": "the batch size, for inputs that leave it unknown"})

    def run(self, module: ModuleOp) -> bool:
        inputs = [node for node in tfg.graph_of(module).nodes if node.op_type == "Placeholder"]
        shapes = {node.node_name: node.attr("shape") for node in inputs}
        batched = {name: (self.batch, *s[1:]) for name, s in shapes.items() if s and s[0] is None}
        total = Costs(module, batched).total()
        for name, count in [*sorted(total.by_op.items()), ("total", total.counted)]:
            print(f"{name}: {count:,}" if isinstance(count, int) else f"{name}: {count}", file=sys.stderr)
        for name, count in Counter(node.op_type for node in total.uncounted).items():
            print(f"not counted: {count} {name}", file=sys.stderr)
        return False
