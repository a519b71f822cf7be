"""Writes graphs with control flow as trap cases: `tf-python control_flow_graphs.py FOLDER`.

Each is built twice, with Switch and Merge (`v1_*`) and with If and While (`v2_*`). It needs
`check_traps` on the path, whose `execute` gives the expected results.
"""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from check_traps import encode, execute

X = np.array([[0.5, -1.0], [2.0, 0.25]], np.float32)


def repeat(n, step, start, **options):
    return tf.while_loop(lambda i, v: i < n, lambda i, v: (i + 1, step(i, v)), (0, start), **options)[1]


def conditional(x, n):
    return tf.cond(n > 1, lambda: (x * 2, x + 1, tf.constant(1)), lambda: (x, -x, tf.constant(2)))


def nested_conditionals(x, n):
    p = n > 0
    inner = lambda: tf.cond(n > 2, lambda: tf.cond(p, lambda: x * 3, lambda: x), lambda: x - 1)  # noqa: E731
    first = tf.cond(p, inner, lambda: x * x)
    return tf.cond(p, lambda: first + 1, lambda: first * 2)


def error_in_one_branch(x, n):
    return tf.cond(n > 2, lambda: tf.reshape(x, [n]), lambda: tf.reshape(x, [4]))


def invariant_product(x, n):
    return repeat(n, lambda i, v: v + tf.nn.relu(tf.matmul(x, x)), x)


def invariant_that_fails(x, n):
    bad = tf.placeholder_with_default(np.ones((3, 3), np.float32), [None, None])
    return repeat(n, lambda i, v: v + tf.reduce_sum(tf.matmul(x, bad)), x)


def nested_loops(x, n):
    def step(i, v):
        inner = repeat(i, lambda j, w: tf.cond(j > 0, lambda: w * tf.matmul(x, x), lambda: w + 1), v)
        return tf.cond(n > 2, lambda: inner - x, lambda: inner)

    return repeat(n, step, x)


def loop_in_branch(x, n):
    return tf.cond(n > 1, lambda: repeat(n, lambda i, v: v * x, x), lambda: x + 5)


def growing_value(x, n):
    shapes = (tf.TensorShape([]), tf.TensorShape([None, 2]))
    return tf.shape(repeat(n, lambda i, v: tf.concat([v, x], 0), x, shape_invariants=shapes))


def recurrent_cell(x, n):
    def cell(state, row):
        gate = tf.sigmoid(tf.matmul(row[None], x) + state)
        return gate * state + (1 - gate) * tf.tanh(tf.matmul(state, tf.transpose(x)))

    return tf.scan(cell, tf.tile(x, [n + 1, 1]), tf.ones([1, 2]))


def loop_gradient(x, n):
    return tf.gradients(repeat(n, lambda i, v: v * x, x), x)


def counter_in_loop(x, n):
    total = tf.Variable(0.0, use_resource=True)

    def step(i, v):
        with tf.control_dependencies([total.assign_add(tf.reduce_sum(v))]):
            return v + 1

    with tf.control_dependencies([total.initializer]):
        result = repeat(n, step, x)
    with tf.control_dependencies([result]):
        return total.read_value()


def dense_layers(x, n):
    weights, bias = tf.constant(X.T), tf.constant([0.5, -3.0])
    image, filters = tf.reshape(x, [1, 2, 1, 2]), tf.constant(X.reshape(1, 1, 2, 2))
    return [
        activation(tf.nn.bias_add(linear(), bias))
        for activation in (tf.identity, tf.nn.relu, tf.nn.relu6, tf.nn.elu, tf.nn.leaky_relu)
        for linear in (lambda: tf.matmul(x, weights), lambda: tf.nn.conv2d(image, filters, 1, "SAME"))
    ]


BUILDERS = [
    *(conditional, nested_conditionals, error_in_one_branch, invariant_product, invariant_that_fails),
    *(
        nested_loops,
        loop_in_branch,
        growing_value,
        recurrent_cell,
        loop_gradient,
        counter_in_loop,
        dense_layers,
    ),
]


def write_case(build, path):
    with tf.Graph().as_default() as graph:
        results = build(tf.placeholder(tf.float32, [2, 2], "x"), tf.placeholder(tf.int32, [], "n"))
        fetches = [tf.identity(result, name="result").name for result in tf.nest.flatten(results)]
    feeds = [(X, 0), (X, 1), (X, 3), (X, 4), (X * np.float32([np.nan, 1]), 2)]
    runs = [{"feeds": {"x:0": encode(x), "n:0": encode(np.int32(n))}} for x, n in feeds]
    case = {"fetches": fetches, "targets": [], "runs": runs}
    for run, result in zip(runs, execute(graph.as_graph_def(), case), strict=True):
        run |= {"error": True} if isinstance(result, str) else {"expect": result}
    path.with_suffix(".pbtxt").write_text(str(graph.as_graph_def()))
    path.with_suffix(".json").write_text(json.dumps(case))


if __name__ == "__main__":
    tf.disable_eager_execution()
    for version, choose in [("v1", tf.disable_control_flow_v2), ("v2", tf.enable_control_flow_v2)]:
        choose()
        for builder in BUILDERS:
            write_case(builder, Path(sys.argv[1], f"{version}_{builder.__name__}"))
