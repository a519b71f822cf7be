"""Writes functions with control flow, gradients and updates: `tf-python training_steps.py FOLDER`.

Each gets `graph.pb`, in which a variable is a placeholder for its handle, or `model/`. `before.npz` has the inputs and
the variables, and `after.npz` the results of the second of two calls, with the variables that those leave.
"""

import sys
from pathlib import Path
from unittest import mock

import keras
import make_models
import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
generator = np.random.default_rng(0)


def normal(*shape):
    return generator.standard_normal(shape).astype("float32")


def train_step():
    """That of the benchmark models, which gives only its graph."""
    functions, original = [], tf.function

    def remembered(*arguments, **options):
        functions.append(original(*arguments, **options))
        return functions[-1]

    with mock.patch.object(tf, "function", remembered):
        make_models.train_step()
    return next(f for f in functions if f.__name__ == "step"), normal(3, 20, 16)


def descending(weight, loss):
    def step(x):
        with tf.GradientTape() as tape:
            value = loss(x)
        weight.assign_sub(0.1 * tf.convert_to_tensor(tape.gradient(value, weight)))
        return value

    return tf.function(step), normal(4, 3)


def gradient_of_a_branch():
    w = tf.Variable(normal(3, 3))

    def loss(x):
        return tf.reduce_sum(
            tf.cond(tf.reduce_sum(w) > 0, lambda: tf.tanh(x @ w), lambda: tf.square(x @ w @ w))
        )

    return descending(w, loss)


def gradient_of_a_scan():
    w = tf.Variable(normal(3, 3))
    return descending(w, lambda x: tf.reduce_mean(tf.scan(lambda h, row: tf.tanh(h @ w + row), x[:, None])))


def gradient_of_nested_control_flow():
    """The branches keep values of different shapes for their gradients, in the same optionals."""
    w = tf.Variable(normal(3, 3))

    def repeat(count, step, start):
        return tf.while_loop(
            lambda i, _: i < count, lambda i, h: (i + 1, step(i, h)), (0, start), maximum_iterations=3
        )[1]

    def either(flag, h):
        return tf.cond(flag, lambda: tf.tanh(h @ w), lambda: h * tf.sin(tf.reduce_sum(w)))

    def loss(x):
        x = tf.ensure_shape(x, (4, 3))
        in_loops = repeat(3, lambda i, h: repeat(i, lambda j, g: either(j > 0, g), h), x)
        y = tf.cond(
            x[0, 0] < 100, lambda: repeat(2, lambda _, h: tf.sin(h @ w), either(x[0, 1] > 0, x)), lambda: x
        )
        return tf.reduce_mean(in_loops * y)

    return descending(w, loss)


def cache_and_generator():
    cache, position = tf.Variable(normal(3, 4, 3)), tf.Variable(0)
    noise = tf.random.Generator.from_state([-100, 1, 2], alg="philox")

    def step(x):
        cache[position].assign(x + noise.normal((4, 3)))
        position.assign_add(1)
        return tf.reduce_sum(cache) + 0 * tf.cast(noise.state[2], tf.float32)

    return tf.function(step), normal(4, 3)


def embedding_with_momentum():
    table, velocity = tf.Variable(normal(5, 3)), tf.Variable(normal(5, 3))

    def step(x):
        rows = tf.argmax(x, 1)
        table.scatter_add(tf.IndexedSlices(x, rows))
        tf.raw_ops.ResourceApplyKerasMomentum(
            var=table.handle, accum=velocity.handle, lr=0.1, grad=table * 2, momentum=0.9
        )
        return tf.reduce_sum(tf.gather(table, rows)) + velocity[0, 0]

    return tf.function(step), normal(4, 3)


def convolutional_step():
    layers = keras.layers
    stack = [
        layers.Conv2D(4, 3, 2, "same", use_bias=False),
        layers.BatchNormalization(),
        layers.ReLU(),
        layers.MaxPool2D(),
    ]
    model = keras.Sequential(
        [keras.Input((8, 8, 2)), *stack, layers.Dropout(0.3, seed=1), layers.Flatten(), layers.Dense(3)]
    )
    optimizer = keras.optimizers.SGD(0.1, momentum=0.9)
    optimizer.build(model.trainable_variables)

    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits([0, 2], model(x, training=True))
            )
        optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return loss

    return tf.function(step), normal(2, 8, 8, 2)


def write(function, x, folder):
    concrete = function.get_concrete_function(tf.TensorSpec((None, *x.shape[1:]), name="x"))
    by_handle = {id(variable.handle): variable for variable in concrete.variables}
    variables = {inner.op.name: by_handle[id(outer)] for outer, inner in concrete.graph.captures}
    (folder / "graph.pb").write_bytes(concrete.graph.as_graph_def().SerializeToString())
    root = tf.Module()
    root.held = [*variables.values()]
    tf.saved_model.save(root, str(folder / "model"), concrete)
    np.savez(folder / "before.npz", x=x, **{name: v.numpy() for name, v in variables.items()})
    result = [concrete(tf.constant(x)) for _ in range(2)][-1]
    after = {name: v.numpy() for name, v in variables.items()}
    np.savez(folder / "after.npz", **{concrete.outputs[0].op.name: result}, **after)


def write_tf1(folder):
    """A loop over a tensor array, branches with a gradient and with an update, and Adam on reference variables."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x, value = v1.placeholder(tf.float32, (None, 3), "x"), normal(4, 3)
        rows = tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: tf.sin(row), lambda: row * 2), x)
        w = v1.Variable(normal(3, 2), name="w", use_resource=False)
        count, y = (
            v1.Variable(0, name="count", trainable=False, use_resource=False),
            tf.stop_gradient(rows) @ w,
        )

        def counted():
            with tf.control_dependencies([v1.assign_add(count, 2)]):
                return tf.cond(
                    y[0, 0] > 100, lambda: y * 3, lambda: tf.gather(y, [1, 0, 3, 3]) + tf.sin(w[0])
                )

        loss = tf.reduce_mean(tf.square(tf.cond(x[0, 0] < 100, counted, lambda: tf.tanh(y))), name="loss")
        v1.train.AdamOptimizer(0.1).minimize(loss, name="train")
        session.run(v1.global_variables_initializer())
        variables = {variable.op.name: variable for variable in v1.global_variables()}
        v1.train.Saver().save(session, str(folder / "model"))
        np.savez(folder / "before.npz", x=value, **session.run(variables))
        result = [session.run([loss, graph.get_operation_by_name("train")], {x: value})[0] for _ in range(2)][
            -1
        ]
        np.savez(folder / "after.npz", loss=result, **session.run(variables))


if __name__ == "__main__":
    for build in (
        train_step,
        gradient_of_a_branch,
        gradient_of_a_scan,
        gradient_of_nested_control_flow,
        cache_and_generator,
        embedding_with_momentum,
        convolutional_step,
    ):
        keras.utils.set_random_seed(0)
        (folder := Path(sys.argv[1], build.__name__)).mkdir(parents=True)
        write(*build(), folder)
    (folder := Path(sys.argv[1], "tf1")).mkdir()
    write_tf1(folder)
