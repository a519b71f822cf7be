"""Pairs of small graphs for the tests of the SMT meanings, written as Python expressions."""

import numpy as np
from xdsl.ir import SSAValue

import tfg_dialect as tfg
from tfg_dialect.semantics.running.solving.equivalence import check_equivalence


class Nodes:
    """`g.Mul(x, 1)` adds a node. A Python number takes the type of the first value, and a list is of int32."""

    def __init__(self, body):
        self.body = body

    def __getattr__(self, op):
        def add(*operands, **attrs):
            first = next((x for x in operands if isinstance(x, SSAValue)), None)
            outputs = self.body.add(op, [self._value(x, first) for x in operands], attrs).outputs
            return outputs[0] if len(outputs) == 1 else list(outputs)

        return add

    def _value(self, x, first):
        if isinstance(x, SSAValue):
            return x
        if isinstance(x, list):
            return x if x and isinstance(x[0], SSAValue) else self.body.constant(np.array(x, np.int32))
        is_typed = isinstance(x, np.ndarray | np.generic)
        return self.body.constant(x if is_typed else np.array(x).astype(tfg.dtype_of(first).numpy))


def module_of(formula, inputs):
    """`inputs` has the type and the shape of each Placeholder. The result is named `out`."""
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    values = [
        body.add("Placeholder", attrs={"dtype": dtype, "shape": shape}, name=f"x{number}").outputs[0]
        for number, (dtype, shape) in enumerate(inputs)
    ]
    body.add("Identity", [formula(Nodes(body), *values)], name="out")
    return module


def compare(before, after, *inputs, **options):
    """The verdict on two formulas, and their modules."""
    modules = module_of(before, inputs), module_of(after, inputs)
    example = {
        f"x{number}": np.ones([1 if size is None else size for size in shape], dtype.numpy)
        for number, (dtype, shape) in enumerate(inputs)
        if shape is not None
    }
    example |= options.pop("example", {})
    return check_equivalence(*modules, ["out:0"], example=example, **options), modules
