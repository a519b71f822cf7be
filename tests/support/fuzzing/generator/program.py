"""Builds the program of a seed with TensorFlow's Python API."""

import random
import re

import numpy as np
import tensorflow as tf

from . import containers, control, rounding, state, tensors
from .scope import COMMON_TYPES, ODD_TYPES, Broken, Scope, Value, add_node, eager

v1 = tf.compat.v1

WEIGHTS = {
    tensors.arithmetic: 10,
    tensors.neutral: 5,
    tensors.casts: 4,
    tensors.layout: 6,
    tensors.parts: 5,
    tensors.reduction: 2,
    tensors.product: 0.5,
    tensors.equal_sizes: 1.5,
    tensors.sizes: 4,
    tensors.varying_shape: 0.5,
    tensors.copies: 5,
    state.read: 5,
    state.write: 11,
    state.in_place: 2,
    state.temporary_variable: 0.5,
    state.summary: 0.5,
    state.draws: 0.5,
    state.check: 1,
    containers.tensor_list: 2,
    containers.tensor_array: 1,
    control.branch: 7,
    control.loop: 4,
    control.call: 4,
    control.gradient: 2,
    rounding.layer: 1.5,
    rounding.compiled: 0.3,
    rounding.symbolic_gradient: 0.3,
}


def build_program(seed, skipped=()):
    """The program as plain data, without the steps whose paths are in `skipped`."""
    v1.disable_control_flow_v2()  # `control` asks for TF2 control flow by name.
    skipped = set(skipped)
    while True:
        try:
            with tf.Graph().as_default():
                return _Program(seed, skipped).build()
        except Broken as error:  # Such as a gradient that TensorFlow does not define.
            skipped.add(error.args[0])


class _Program:
    def __init__(self, seed, skipped):
        self.seed, self.skipped, self.graph = seed, skipped, v1.get_default_graph()
        self.top = Scope(self, "")
        rng = self.top.rng
        # Each program favours a few kinds of step, so that those meet each other often.
        self.weights = [weight * rng.choice([0.2, 1, 1, 3]) for weight in WEIGHTS.values()]
        self.dtype, self.shape = (
            rng.choice(ODD_TYPES if rng.random() < 0.2 else COMMON_TYPES),
            self.top.any_shape(),
        )
        self.share_of_tf2 = rng.choice([0, 0.5, 1, 1])
        self.steps, self.cells, self.fetches, self.feedable, self.feeds = {}, [], [], [], ({}, {})

    def choose_step(self, scope):
        return scope.rng.choices(list(WEIGHTS), self.weights)[0]

    def placeholder(self, arrays, shape):
        """An input that is fed one of the arrays in each of the two runs."""
        with self.graph.as_default(), tf.control_dependencies(None), tf.name_scope(""):
            tensor = add_node("Placeholder", dtype=tf.as_dtype(arrays[0].dtype), shape=shape, name="input")
        for feeds, array in zip(self.feeds, arrays, strict=True):
            feeds[tensor.name] = np.asarray(array)
        return Value(tensor, eager(arrays[0]), tensor.name)

    def hidden(self, array):
        """A value of which no pass knows anything but the type."""
        return self.placeholder([array, array], None)

    def can_fetch(self, scope):
        return scope is self.top

    def fetch(self, tensor, name="out"):
        with tf.control_dependencies(None), tf.name_scope(""):
            self.fetches.append(add_node("Identity", tensor, name=name).name)

    def offer_feed(self, scope, value):
        if scope is self.top:
            self.feedable.append(value)

    def build(self):
        top, rng = self.top, self.top.rng
        self._add_inputs()
        for _ in range(rng.randint(1, 2)):
            self.cells.append(rng.choice(state.CELLS)(top, top.array(self.dtype, self.shape)))
        top.grow(rng.randint(3, 7))
        for value in top.own:
            if not value.tensor.consumers() or top.chance(0.15):
                self._fetch_or_drop(value)
        if self.feedable and top.chance(0.15):
            value = rng.choice(self.feedable)
            self.fetches = [name for name in self.fetches if name != value.tensor.name]
            for feeds in self.feeds:
                feeds[value.tensor.name] = top.array(value.dtype, value.shape)
        done = tf.group(*([] if top.last is None else [top.last]), name="done")
        initialize = tf.group(*(cell.initializer for cell in self.cells), name="initialize")
        contents = [add_node("Identity", cell.contents(), name="state").name for cell in self.cells]
        runs = [({}, [], [initialize.name]), *((feeds, self.fetches, [done.name]) for feeds in self.feeds)]
        if top.chance(0.25):
            runs.append((self.feeds[0], [], [done.name]))
        graph = self.graph.as_graph_def(add_shapes=top.chance(0.2))
        graph.library.function.sort(key=_age)
        _vary_lowering(graph, random.Random(f"{self.seed}/lowering"))
        return {
            "graph": graph.SerializeToString(deterministic=True),
            "runs": [*runs, ({}, contents, [])],
            "steps": self.steps,
        }

    def _add_inputs(self):
        top = self.top
        first = top.chance(0.5)
        self.flag = self.placeholder([np.array(first), np.array(not first)], ())
        kinds = [(top.any_dtype(), top.any_shape())] * top.chance(0.4) + [(self.dtype, self.shape)]
        for dtype, shape in kinds:
            partly = [None if top.chance(0.6) else size for size in shape]
            declared = top.rng.choice([shape, partly, partly, None])
            top.values.append(self.placeholder([top.array(dtype, shape) for _ in self.feeds], declared))

    def _fetch_or_drop(self, value):
        if self.top.chance(0.2) and self.graph.is_fetchable(value.tensor.op):
            self.fetches.append(value.tensor.name)
        elif self.top.chance(0.9):
            self.fetch(value.tensor)


def _age(function):
    """TensorFlow numbers functions as it makes them, but lists them in no fixed order."""
    return [
        int(number) for number in re.findall(r"_(\d+)(?=_|$)", function.signature.name)[-1:]
    ], function.signature.name


def _vary_lowering(graph, rng):
    """Has TensorFlow run some control flow as single kernels, and makes some calls into calls by name."""
    lowered, by_name = rng.choice([0, 0.5, 1, 1]), rng.choice([0, 0, 0.6])
    signatures = {function.signature.name: function.signature for function in graph.library.function}
    for function in [None, *graph.library.function]:
        for node in function.node_def if function else graph.node:
            if node.op.endswith(("If", "Case", "While")):
                node.attr["_lower_using_switch_merge"].b = rng.random() < lowered
            elif node.op.endswith("PartitionedCall") and "_XlaMustCompile" not in node.attr:
                if rng.random() < by_name:
                    _call_by_name(node, signatures[node.attr["f"].func.name], function)
                if rng.random() < 0.3:
                    node.attr["_lower_as_multi_device_function"].b = True


def _call_by_name(node, callee, caller):
    node.op = callee.name
    node.ClearField("attr")
    if caller:  # In a function, an edge names its output.
        edges = {
            f"{node.name}:output:{i}": f"{node.name}:{out.name}:0" for i, out in enumerate(callee.output_arg)
        }
        for user in caller.node_def:
            user.input[:] = [edges.get(edge, edge) for edge in user.input]
        caller.ret.update({name: edges.get(edge, edge) for name, edge in caller.ret.items()})
