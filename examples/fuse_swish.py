"""Fuses x * sigmoid(x) into a custom op: tfg-opt dense.pbtxt --load fuse_swish.py -p tfg-cse,fuse-swish"""

import numpy as np

import tfg_dialect as tfg
from tfg_dialect.rules import Match, Mul, RulePass, Sigmoid, Term, Value, op, rule, x

tfg.register_op("""
    name: "FusedSwish"
    input_arg { name: "x" type_attr: "T" }
    output_arg { name: "y" type_attr: "T" }
    attr { name: "T" type: "type" }
""")


@tfg.kernel("FusedSwish")
def swish(x: np.ndarray) -> np.ndarray:
    return (x * np.exp(-np.logaddexp(0, -x))).astype(x.dtype)


@tfg.shape_rule("FusedSwish")
def swish_shape(x: tfg.TensorInfo) -> tfg.TensorInfo:
    return tfg.TensorInfo.of_shape(x.shape)


@tfg.gradient_rule("FusedSwish")
def swish_gradient(g: tfg.Backward, node: tfg.NodeOp, dy: Value) -> list[Value]:
    gate, y = g.Sigmoid(node.inputs[0]), node.outputs[0]
    return [g.Mul(dy, g.AddV2(y, g.Mul(gate, g.Sub(1, y))))]


@rule(Mul(x, Sigmoid(x).exclusive()))
def fuse_swish(x: Value, match: Match) -> Term | None:
    return op["FusedSwish"](x) if match.dtype.is_floating else None


class FuseSwish(RulePass):
    """Fuses x * sigmoid(x) into FusedSwish, unless something else needs the sigmoid."""

    name = "fuse-swish"
    rules = (fuse_swish,)
