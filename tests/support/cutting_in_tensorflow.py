"""Runs in TensorFlow's Python: makes graphs for the cutting passes, and runs them before and after."""

import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import tensorflow as tf

tf1 = tf.compat.v1


def read(path):
    return tf1.GraphDef.FromString(Path(path).read_bytes())


def run(graph_def, feeds, fetches):
    config = tf1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf1.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(fetches, feeds)


def branches(x):
    scale, shift = tf.constant(3.0), tf.constant(4.0)
    return tf.cond(x > 0, lambda: x * scale, lambda: x + shift)


def nested_loops(x):
    def outer(i, total, scale):
        _, total, scale = tf.while_loop(
            lambda j, *_: j < 2, lambda j, t, s: (j + 1, t * s, s), (0, total, scale)
        )
        return i + 1, total + scale, scale

    _, total, scale = tf.while_loop(lambda i, *_: i < 3, outer, (0, x, tf.constant(1.5)))
    return total * scale


def loop_gradient(x):
    """The backward loop needs the constant factor, so TensorFlow carries it there in a list."""
    no_shortcut = mock.patch("tensorflow.python.framework.constant_op.is_constant", lambda _: False)
    with no_shortcut, tf.GradientTape() as tape:
        tape.watch(x)
        _, y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.sin(y * tf.constant(2.0))), (0, x))
        return tf.gradients(y, x)[0]


def write_cases(folder):
    for case in (branches, nested_loops, loop_gradient):
        graph = tf.function(case, autograph=False).get_concrete_function(tf.TensorSpec([])).graph
        Path(folder, f"{case.__name__}.pb").write_bytes(graph.as_graph_def().SerializeToString())


def same_results(*paths):
    """The paths come in pairs, before and after."""
    for before, after in zip(paths[::2], paths[1::2], strict=True):
        for x in (-0.5, 2.0):
            np.testing.assert_array_equal(*(run(read(p), {"x:0": x}, "Identity:0") for p in (before, after)))
    print("same", len(paths) // 2)


def same_cut(whole, cut, start, end):
    source = next(node.name for node in read(whole).node if node.op == "Placeholder")
    image = np.random.default_rng(0).normal(size=(1, 224, 224, 3))
    inner, expected = run(read(whole), {f"{source}:0": image}, [start, end])
    assert np.ptp(expected) > 0
    np.testing.assert_array_equal(run(read(cut), {start: inner}, end), expected)
    print("same")


def same_training(command, *pipelines):
    """The variables of train_step exist only while it is traced, so it is traced again here."""
    import make_models

    traced, export = [], tf.Graph.as_graph_def
    with mock.patch.object(tf.Graph, "as_graph_def", lambda g: traced.append((g, g.variables)) or export(g)):
        original = make_models.train_step()
    graph, variables = traced[-1]
    initial = [variable.numpy() for variable in variables]
    x = np.random.default_rng(0).normal(size=(2, 20, 16))
    index_of = {id(variable.handle): index for index, variable in enumerate(variables)}
    captures = {inner.name: index_of[id(outer)] for outer, inner in graph.captures}

    def step(graph_def):
        config = tf1.ConfigProto()
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        with tf.Graph().as_default(), tf1.Session(config=config) as session:
            copies = [tf.Variable(value) for value in initial]
            tf.import_graph_def(graph_def, {name: copies[i].handle for name, i in captures.items()}, name="")
            session.run([copy.initializer for copy in copies])
            return [session.run(graph.outputs[0].name, {"x:0": x}), *session.run(copies)]

    expected = step(original)
    assert (
        sum(not np.array_equal(a, b) for a, b in zip(initial, expected[1:], strict=True)) > len(initial) / 2
    )
    for pipeline in pipelines:
        words = [command, "-f", "pb", "-t", "pb", "-p", pipeline, "--fetches", graph.outputs[0].name]
        words += ["--feeds", ",".join(tensor.name for tensor in graph.inputs)]
        output = subprocess.run(
            words, input=original.SerializeToString(), stdout=subprocess.PIPE, check=True
        ).stdout
        for got, wanted in zip(step(tf1.GraphDef.FromString(output)), expected, strict=True):
            np.testing.assert_array_equal(got, wanted)
    print("same", len(pipelines))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
