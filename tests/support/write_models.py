"""Writes the small models that the tests of loading and freezing use. Needs TensorFlow.

python tests/support/write_models.py [FOLDER]

Beside each model, `NAME.npz` has what TensorFlow computes for `X`, as `SIGNATURE/KEY`.
"""

import os
import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

tf1 = tf.compat.v1
X = np.array([[1, -2], [0.5, 3]], np.float32)
SPEC = tf.TensorSpec([None, 2], name="x")
WRITERS = []


def weights(seed, shape=(2, 2)):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def save_object(name, root, signatures=None, functions=(), **options):
    tf.saved_model.save(root, name, signatures, tf.saved_model.SaveOptions(**options))
    Path(name, "fingerprint.pb").unlink()
    loaded, answers = tf.saved_model.load(name), {}
    for signature, function in loaded.signatures.items():
        specs = function.structured_input_signature[1]
        inputs = {key: tf.constant(X if spec.dtype != tf.bool else False) for key, spec in specs.items()}
        answers |= {f"{signature}/{k}": v for k, v in function(**inputs).items() if isinstance(v, tf.Tensor)}
    np.savez(name, **answers, **dict(functions))


def of_object(write):
    WRITERS.append(lambda: write(write.__name__))


def of_session(write):
    """`write` returns the tensor `y`, and what it must be fed besides `x`."""

    def in_session():
        Path(name := write.__name__).mkdir()
        with tf1.Session(graph=tf.Graph()) as session:
            y, feeds = write(name, session, x := tf1.placeholder(tf.float32, [None, 2], "x"))
            np.savez(name, **{"serving_default/y": session.run(y, {x: X, **feeds})})
        Path(name, "checkpoint").unlink(missing_ok=True)

    WRITERS.append(in_session)


def module_with_weights():
    """Nothing but their place tells the two variables apart."""
    root = tf.Module()
    root.first, root.second = tf.Variable(weights(1)), tf.Variable(weights(2))
    return root


def traced(function, *specs):
    return tf.function(function, input_signature=specs or [SPEC], autograph=False)


def table():
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0, 1], [10.0, 20.0]), -1.0)


@of_object
def without_saver(name):
    root = module_with_weights()
    root.serve = traced(lambda x: {"y": x @ root.first @ root.second})
    save_object(name, root, root.serve, experimental_skip_saver=True)


@of_object
def keras_model(name):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input([2], name="x"), keras.layers.Dense(2), keras.layers.Dense(2)])
    save_object(name, model)


@of_object
def captures(name):
    """The object graph names equal constants, and tensors that a custom gradient takes from a function."""
    root = module_with_weights()
    one, same = tf.constant(weights(3, [200])), tf.constant(weights(3, [200]))

    @tf.custom_gradient
    def scaled(x):
        factor, unused = tf.identity(x * 1.0), tf.constant(2.0) + tf.constant(1.0)
        called = traced(lambda x: -x)(x)
        return x * factor, lambda dy: dy * factor * unused * called

    root.serve = traced(lambda x: {"y": scaled(x @ root.first) * one[:2] + same[2:4]})
    save_object(name, root, root.serve)


@of_object
def composite(name):
    root = module_with_weights()
    signatures = {
        "ragged": traced(lambda x: {"y": tf.RaggedTensor.from_tensor(x @ root.first)}),
        "sparse": traced(lambda x: {"y": tf.sparse.from_dense(x @ root.first)}),
    }
    save_object(name, root, signatures)


@of_object
def signatures(name):
    root = module_with_weights()
    root.mean = tf.Variable([1.0, 2.0])

    def normalized(x, training):
        def update():
            return x - root.mean.assign(tf.reduce_mean(x, 0))

        return {"normal": tf.cond(training, update, lambda: x - root.mean)}

    functions = {
        "serving_default": traced(lambda x: {"scores": x @ root.first, "best": tf.argmax(x @ root.first, 1)}),
        "embed": traced(lambda x: {"vector": x @ root.second, "scores": -x}),
        "normalize": traced(normalized, SPEC, tf.TensorSpec([], tf.bool, "training")),
    }
    save_object(name, root, functions)


@of_object
def functions_only(name):
    root, shift = module_with_weights(), tf.constant(weights(4, [200]))
    root.table, root.head = table(), tf.Module()
    root.project = traced(lambda x: x @ root.second + shift[:2])
    root.head.look_up = traced(lambda x: {"found": root.table.lookup(tf.cast(x, tf.int32)) @ root.first})
    root.scale = tf.function(lambda x, twice: x * (1.0 + twice), autograph=False)
    answers = {
        "project/output_0": root.project(X),
        "head.look_up/found": root.head.look_up(X)["found"],
        "scale.trace_0/output_0": root.scale(tf.constant(X), False),
        "scale.trace_1/output_0": root.scale(tf.constant(X), True),
    }
    save_object(name, root, {}, answers)


def export(name, session, x, y, change=lambda meta_graph: None):
    Path(name).rmdir()
    builder = tf1.saved_model.Builder(name)
    signature = tf1.saved_model.predict_signature_def({"x": x}, {"y": y})
    builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
    change(builder._saved_model.meta_graphs[0])
    builder.save()


@of_object
def dense_table(name):
    """The table's op has inputs, and a function that is no signature captures an asset."""
    root = tf.Module()
    root.table = tf.lookup.experimental.DenseHashTable(
        tf.int64, tf.float32, -1, -8, -9, initial_num_buckets=8
    )
    root.table.insert(tf.constant([1, 3], tf.int64), [5.0, 7.0])
    Path("word.txt").write_text("word")
    root.asset = tf.saved_model.Asset("word.txt")
    root.read = tf.function(lambda: tf.io.read_file(root.asset), input_signature=[])
    serve = tf.function(lambda x: {"y": root.table.lookup(tf.cast(x[0], tf.int64))}, input_signature=[SPEC])
    save_object(name, root, serve)
    Path("word.txt").unlink()


@of_object
def mutable_table(name):
    """Only the checkpoint has the table's entries."""
    root = tf.Module()
    root.table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, -1)
    root.table.insert(tf.constant([1, 3], tf.int64), [5.0, 7.0])
    save_object(name, root, traced(lambda x: {"y": root.table.lookup(tf.cast(x, tf.int64))}))


@of_object
def batched(name):
    """The variables reach the function as the captured inputs of a BatchFunction."""
    root = module_with_weights()

    def serve(x):
        layers = traced(lambda x: x @ root.first @ root.second).get_concrete_function()
        (y,) = tf.raw_ops.BatchFunction(
            in_tensors=[x],
            captured_tensors=layers.captured_inputs,
            f=layers,
            num_batch_threads=1,
            max_batch_size=8,
            batch_timeout_micros=10,
            Tout=[tf.float32],
        )
        return {"y": y}

    save_object(name, root, traced(serve))


@of_session
def local_variables(name, session, x):
    """It has no init op, so only `tf.saved_model.load` can use it."""
    gain = tf1.Variable(3.0, collections=["local_variables"], name="gain")
    tf1.Variable(0.0, collections=["local_variables"], name="unused")
    y = table().lookup(tf.cast(x, tf.int32)) @ tf1.Variable(weights(1)) * gain
    session.run([tf1.global_variables_initializer(), gain.initializer, tf1.tables_initializer()])
    export(name, session, x, y)
    return y, {}


@of_session
def default_saver(name, session, x):
    y = x @ tf1.Variable(weights(1), name="w")
    session.run(tf1.global_variables_initializer())
    export(name, session, x, y, lambda meta_graph: meta_graph.ClearField("saver_def"))
    return y, {}


@of_session
def with_table(name, session, x):
    y = tf.matmul(table().lookup(tf.cast(x, tf.int32)), tf1.Variable(weights(1)), name="y")
    tf1.metrics.mean(y)
    session.run([tf1.global_variables_initializer(), tf1.tables_initializer()])
    tf1.train.Saver().save(session, f"{name}/model")
    return y, {}


@of_session
def trained(name, session, x):
    """A training graph with averages. `eval.pb` has a saver that restores those."""

    def network(x):
        w = tf1.get_variable("w", initializer=weights(1), use_resource=False)
        return w, tf.add(x @ w, tf1.get_variable("b", initializer=weights(2, [2])), "y")

    (w, y), labels = network(x), tf1.placeholder(tf.float32, [None, 2], "labels")
    loss = tf.reduce_mean(tf.square(y - labels), name="loss")
    tf1.summary.scalar("error", loss)
    step, averages = (
        tf1.train.GradientDescentOptimizer(0.1).minimize(loss),
        tf.train.ExponentialMovingAverage(0.5),
    )
    with tf1.variable_scope("training"):
        update = averages.apply([w])
    session.run(tf1.global_variables_initializer())
    for op in (step, update):
        session.run(op, {x: X, labels: X})
    tf1.train.Saver().save(session, f"{name}/model")
    key = averages.average_name(w)
    with tf1.Session(graph=tf.Graph()) as other:
        w, averaged = network(tf1.placeholder(tf.float32, [None, 2], "x"))
        tf1.train.Saver({key: w, "b": tf1.global_variables()[1]}).restore(other, f"{name}/model")
        Path(name, "eval.pb").write_bytes(other.graph_def.SerializeToString())
        np.save(f"{name}/averaged.npy", other.run(averaged, {"x:0": X}))
    return y, {}


def write_v1(name, session, x, sharded):
    parts = tf1.get_variable(
        "w",
        [4, 2],
        partitioner=tf1.fixed_size_partitioner(2),
        initializer=tf1.initializers.random_normal(seed=1),
    )
    with tf.device("/cpu:0"):
        bias = tf1.Variable(weights(2, [2]), name="b", use_resource=False)
    y = tf.add(x @ tf.convert_to_tensor(parts)[1:3], bias, "y")
    session.run(tf1.global_variables_initializer())
    tf1.train.Saver(write_version=1, sharded=sharded).save(session, f"{name}/model", global_step=7)
    return y, {}


@of_session
def v1_format(name, session, x):
    return write_v1(name, session, x, sharded=False)


@of_session
def v1_shards(name, session, x):
    return write_v1(name, session, x, sharded=True)


@of_session
def training_branch(name, session, x):
    """`frozen.pb` is what TensorFlow's own freezer makes of it, which TensorFlow then refuses."""
    tf1.disable_control_flow_v2()
    training = tf1.placeholder_with_default(False, [], "training")
    mean = tf1.Variable([1.0, 2.0], name="mean", use_resource=False)

    def update():
        return x - tf1.assign_sub(mean, 0.5 * (mean - tf.reduce_mean(x, 0)))

    y = tf.identity(tf1.cond(training, update, lambda: x - mean), "y")
    tf1.enable_control_flow_v2()
    session.run(tf1.global_variables_initializer())
    tf1.train.Saver().save(session, f"{name}/model")
    frozen = tf1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    Path(name, "frozen.pb").write_bytes(frozen.SerializeToString())
    return y, {}


@of_session
def pipeline(name, session, x):
    batches = tf.data.Dataset.from_tensor_slices((X[:, 0], X)).batch(2)
    _, features = tf1.data.make_initializable_iterator(batches).get_next()
    queued = tf1.FIFOQueue(4, tf.float32, [[2]]).dequeue_many(2, name="batch")
    w = tf1.Variable(weights(1), name="w")
    y, _ = tf.matmul(features, w, name="y"), tf.matmul(queued, w, name="z")
    session.run(tf1.global_variables_initializer())
    tf1.train.Saver().save(session, f"{name}/model")
    return y, {features: X}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("models")
    if not sys.argv[1:]:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    for writer in WRITERS:
        writer()
