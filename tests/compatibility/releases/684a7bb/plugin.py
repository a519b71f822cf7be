"""A plugin that uses each kind of extension that this release offered. It must keep working without an edit."""

from dataclasses import dataclass, field

import numpy as np
from xdsl.passes import ModulePass

import tfg_dialect as tfg
from tfg_dialect.rules import Mul, RulePass, op, rule, x

tfg.register_op("""
    name: "Cube"
    input_arg { name: "x" type_attr: "T" }
    output_arg { name: "y" type_attr: "T" }
    attr { name: "T" type: "type" }
    attr { name: "scale" type: "float" default_value { f: 1 } }
""")


@tfg.kernel("Cube")
def cube(x, *, scale):
    return (scale * x**3).astype(x.dtype)


@tfg.shape_rule("Cube")
def cube_shape(x):
    return tfg.TensorInfo.of_shape(x.shape)


@tfg.gradient_rule("Cube")
def cube_gradient(g, node, dy):
    return [g.Mul(dy, g.Mul(g.Square(node.inputs[0]), 3 * node.attr("scale")))]


@rule(Mul(op.Square(x).exclusive(), x))
def fuse_cube(x, match):
    return op.Cube(x) if match.dtype.is_floating else None


class FuseCube(RulePass):
    """Fuses square(x) * x."""

    name = "fuse-cube"
    rules = (fuse_cube,)


class NegatedCube(tfg.NodePattern):
    op_types = ("Neg",)

    def rewrite(self, node, body):
        inner = tfg.producer(node.inputs[0])
        if inner is not None and inner.op_type == "Cube" and list(tfg.users(inner.outputs[0])) == [node]:
            inner.set_attr("scale", -inner.attr("scale"))
            body.forward(node, inner.outputs)


@dataclass(frozen=True)
class AbsorbNegation(tfg.BodyPass):
    """Moves a negation into the scale of a Cube."""

    name = "absorb-negation"

    def run_on(self, body, effects):
        if all(effects.is_pure(node) for node in body.nodes if node.op_type == "Neg"):
            tfg.apply_patterns(body, [NegatedCube()])


@dataclass(frozen=True)
class PlaceCubes(tfg.TfgPass):
    """Puts each Cube on a device. It knows no regions, and relies on seeing them as functions."""

    name = "place-cubes"

    device: str = field(default="/cpu:0", metadata={"help": "where they go"})

    def run(self, module):
        bodies = [tfg.graph_of(module), *tfg.functions_of(module).values()]
        cubes = [node for body in bodies for node in body.nodes if node.op_type == "Cube"]
        for node in cubes:
            node.device = self.device
        return bool(cubes)


@dataclass(frozen=True)
class CountCubes(ModulePass):
    """Notes on the graph's placeholder how many Cubes there are."""

    name = "count-cubes"

    def apply(self, ctx, op):
        count = np.sum([getattr(node, "op_type", "") == "Cube" for node in op.walk()])
        tfg.Body(tfg.graph_of(op)).node("x").set_attr("_cubes", int(count))
