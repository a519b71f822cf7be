"""Seeded programs of calls, branches, loops, variables and control edges, whose results are determined.

Every value is a 2x3 float32 matrix. All that touches the variable is ordered, in several different ways.
"""

import random

import numpy as np
from xdsl.dialects.builtin import UnitAttr

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr

F32, I32, RESOURCE = DType.FLOAT32, DType.INT32, DType.RESOURCE
# A ConfigProto with `disable_meta_optimizer`. A call runs Grappler on its function whatever the session says,
# and Grappler loses the side effects of a Case whose index is constant.
WITHOUT_GRAPPLER = b"\x52\x05\x52\x03\x98\x01\x01"

REGIONS = "tfg-functional-to-region,tfg-trim-functions"
RULES = "tfg-simplify-chains,tfg-simplify-arithmetic,tfg-remapper"
# The passes that bring a program into some form, and those that are tried on it. None of them changes rounding.
PIPELINES = {
    "optimize": ("", "tfg-optimize"),
    "functions": ("", "tfg-specialize,tfg-remove-unused-parameters,tfg-inline{aggressive=true}"),
    "cleanup": ("", "tfg-simplify-control-edges,tfg-remove-identities,tfg-cse,tfg-prune"),
    "rules": ("", RULES),
    "functionalize": ("", "tfg-functionalize,tfg-propagate-const,tfg-constant-folding"),
    "cse in regions": (REGIONS, "tfg-cse"),
    "folding in regions": (REGIONS, "tfg-constant-folding"),
    "pruning in regions": (REGIONS, "tfg-prune"),
    "rules in regions": (REGIONS, RULES),
    "optimize in regions": (REGIONS, "tfg-optimize"),
    "all in regions": (REGIONS, f"tfg-shape-inference,tfg-constant-folding,{RULES},tfg-cse,tfg-prune"),
    "loops and branches": (
        REGIONS,
        "tfg-eliminate-passthrough-iter-args,tfg-hoist-loop-invariants,tfg-cf-sink,tfg-region-to-functional",
    ),
}


def random_program(seed):
    """The module, its feeds and its fetches."""
    rng, module = random.Random(seed), tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    shape = rng.choice([(2, 3), (None, 3), None])
    x = body.add("Placeholder", attrs={"dtype": F32, "shape": shape}, name="x").outputs[0]
    variable = body.add("VarHandleOp", attrs={"dtype": F32, "shape": (2, 3), "shared_name": "v"}).outputs[0]
    scope = _Scope(rng, body, [x], variable, depth=0)
    scope.last = body.add("AssignVariableOp", [variable, scope.constant()]).control
    scope.grow(rng.randint(4, 12))
    results = [scope.values[-1], rng.choice(scope.values), scope.read()]
    names = [body.add("Identity", [value], name="out").node_name for value in results]
    fetches = [f"{name}:0" for name in names]
    feeds = {"x:0": np.random.default_rng(seed).normal(size=(2, 3)).astype(np.float32)}
    if scope.feedable and rng.random() < 0.3:
        feeds[f"{rng.choice(scope.feedable).node_name}:0"] = feeds["x:0"] + 1
    if rng.random() < 0.3:
        fetches.append(tfg.TensorId.parse(tfg.edge_name(rng.choice(scope.values))).with_port())
    tfg.choose_interface(module, feeds=list(feeds), fetches=fetches)
    return module, feeds, fetches


class _Scope:
    def __init__(self, rng, body, values, variable, depth):
        self.rng, self.body, self.values, self.variable, self.depth = rng, body, values, variable, depth
        self.last = None
        self.feedable = []

    def op(self, op_type, *inputs, controls=(), **attrs):
        return self.body.add(op_type, inputs, attrs, controls=controls).outputs[0]

    def literal(self, values, dtype=F32):
        return self.body.constant(values, dtype).outputs[0]

    def constant(self):
        values = [self.rng.choice([-1.5, -0.0, 0.0, 0.5, 1.0, 2.0]) for _ in range(6)]
        return self.literal(np.reshape(values if self.rng.random() < 0.6 else values[:1] * 6, (2, 3)))

    def pick(self):
        return self.constant() if self.rng.random() < 0.2 else self.rng.choice(self.values[-4:])

    def ordered(self, op_type, inputs, **attrs):
        """A node that runs after the last effect, and is the next one."""
        controls = [self.last] if self.last else []
        if controls and self.rng.random() < 0.3:
            controls = [self.body.add("NoOp", controls=controls).control]
        if controls and inputs[-1] is not self.variable and self.rng.random() < 0.3:
            inputs, controls = [*inputs[:-1], self.op("Identity", inputs[-1], controls=controls)], []
            controls = [self.body.control_of(inputs[-1])]
        node = self.body.add(op_type, inputs, attrs, controls=controls)
        self.last = node.control
        return node

    def read(self):
        # The copy keeps a later update in place from showing through.
        copy = self.body.add("DeepCopy", [self.ordered("ReadVariableOp", [self.variable], dtype=F32)])
        self.last = copy.control
        return copy.outputs[0]

    def grow(self, count):
        steps = [
            self.arithmetic,
            self.arithmetic,
            self.neutral,
            self.layout,
            self.copies,
            self.read,
            self.write,
        ]
        steps += [self.call, self.branch, self.loop] * (self.depth < 2) + [self.switch] * (self.depth == 0)
        for _ in range(count):
            self.values.append(self.rng.choice(steps)())

    def arithmetic(self):
        name = self.rng.choice(["AddV2", "Sub", "Mul", "Neg", "Abs", "Relu", "Tanh", "Floor"])
        value = self.op(name, *(self.pick() for _ in range(2 if name in ("AddV2", "Sub", "Mul") else 1)))
        self.feedable.append(value.owner)
        return value

    def neutral(self):
        name, number = self.rng.choice(
            [("Mul", 1), ("Mul", 0), ("AddV2", 0), ("AddV2", -0.0), ("Sub", 0), ("RealDiv", 1)]
        )
        value = self.op("Neg", self.op("Neg", self.pick())) if self.rng.random() < 0.3 else self.pick()
        return self.op(name, value, self.literal(np.full(self.rng.choice([(), (3,), (2, 3)]), number)))

    def layout(self):
        value, kind = self.pick(), self.rng.randrange(4)
        if kind == 0:
            return self.op(
                "Transpose", self.op("Transpose", value, self.literal([1, 0], I32)), self.literal([1, 0], I32)
            )
        if kind == 1:
            return self.op(
                "Reshape", self.op("Reshape", value, self.literal([-1], I32)), self.op("Shape", self.pick())
            )
        if kind == 2:
            return self.op(
                "Reshape", self.op("Transpose", value, self.literal([1, 0], I32)), self.literal([2, 3], I32)
            )
        return self.op(
            "Cast", self.op("Cast", value, DstT=self.rng.choice([DType.FLOAT64, DType.FLOAT16])), DstT=F32
        )

    def copies(self):
        tokens = [self.body.control_of(self.pick()) for _ in range(self.rng.randrange(3))]
        if self.rng.random() < 0.3:
            return self.rng.choice(
                self.body.add("IdentityN", [[self.pick(), self.pick()]], controls=tokens).outputs
            )
        return self.op(self.rng.choice(["Identity", "StopGradient"]), self.pick(), controls=tokens)

    def write(self):
        self.ordered(
            self.rng.choice(["AssignVariableOp", "AssignAddVariableOp"]), [self.variable, self.pick()]
        )
        return self.pick()

    def predicate(self):
        if self.rng.random() < 0.4:
            return self.literal(self.rng.random() < 0.5, DType.BOOL)
        return self.op("Greater", self.op("Max", self.pick(), self.literal([0, 1], I32)), self.literal(0.75))

    def function(self, dtypes, build):
        """`build` takes the function's scope and arguments, and gives its results."""
        module = self.body.module
        arguments = [tfg.Parameter.of(f"arg{i}", tfg.tensor_type(dtype)) for i, dtype in enumerate(dtypes)]
        function = tfg.FuncOp(f"f{len(tfg.functions_of(module))}", arguments)
        module.body.block.add_op(function)
        given = function.argument_values
        matrices = [value for value in given if tfg.dtype_of(value) == F32]
        scope = _Scope(self.rng, tfg.Body(function), matrices, given[dtypes.index(RESOURCE)], self.depth + 1)
        values = build(scope, given)
        function.block.add_op(tfg.ReturnOp(values, {"done": scope.last} if scope.last else {}))
        function.set_parameters(
            arguments, [tfg.Parameter.of(f"out{i}", v.type) for i, v in enumerate(values)]
        )
        if scope.last:
            function.properties["is_stateful"] = UnitAttr()
        if self.rng.random() < 0.2:
            function.set_attr("_noinline", True)
        return FuncAttr.of(function.sym_name)

    def two_results(self):
        def build(scope, _):
            scope.grow(self.rng.randint(0, 4))
            return [scope.values[-1], scope.pick()]

        return self.function([F32, F32, RESOURCE], build)

    def call(self):
        inputs = [self.pick(), self.pick(), self.variable]
        attrs = {"f": self.two_results(), "Tout": [F32, F32], "config_proto": WITHOUT_GRAPPLER}
        node = self.ordered("StatefulPartitionedCall", inputs, **attrs)
        return self.rng.choice(node.outputs)

    def branch(self):
        inputs, first, second = (
            [self.pick(), self.pick(), self.variable],
            self.two_results(),
            self.two_results(),
        )
        if self.rng.random() < 0.5:
            node = self.ordered(
                "If", [self.predicate(), *inputs], then_branch=first, else_branch=second, Tout=[F32, F32]
            )
        else:
            index = self.op("Cast", self.predicate(), DstT=I32)
            node = self.ordered("Case", [index, *inputs], branches=[first, second], Tout=[F32, F32])
        return self.rng.choice(node.outputs)

    def loop(self):
        def step(scope, given):
            scope.grow(self.rng.randint(0, 4))
            return [
                scope.op("AddV2", given[0], scope.literal(1, I32)),
                scope.values[-1],
                self.rng.choice([given[2], given[1]]),
                given[3],
            ]

        dtypes, trips = [I32, F32, F32, RESOURCE], self.rng.randrange(3)
        cond = self.function(
            dtypes, lambda scope, given: [scope.op("Less", given[0], scope.literal(trips, I32))]
        )
        inputs = [self.literal(0, I32), self.pick(), self.pick(), self.variable]
        return self.rng.choice(
            self.ordered("While", inputs, cond=cond, body=self.function(dtypes, step)).outputs[1:3]
        )

    def switch(self):
        otherwise, then = self.body.add("Switch", [self.pick(), self.predicate()]).outputs
        pivot = self.body.add("Identity", [then])
        guarded = self.body.constant(np.full((2, 3), 3.0), F32, controls=[pivot.control])
        taken = self.rng.choice(
            [guarded.outputs[0], self.op("Mul", guarded, self.pick()), self.op("Neg", then)]
        )
        return self.op("Merge", [self.op("Mul", otherwise, self.literal(1.0)), taken])
