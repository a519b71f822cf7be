"""Runs in TensorFlow's Python: writes SavedModels, and runs models and frozen graphs for comparison."""

import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

tf1 = tf.compat.v1
CONFIG = tf1.ConfigProto(allow_soft_placement=True)


def example_input(info):
    dtype, rng = tf.as_dtype(info.dtype), np.random.default_rng(0)
    shape = [dim.size if dim.size >= 0 else 2 for dim in info.tensor_shape.dim]
    if dtype == tf.string:
        feature = {"x": tf.train.Feature(float_list={"value": [1.5]})}
        example = tf.train.Example(features={"feature": feature}).SerializeToString()
        return np.full(shape or [2] * info.tensor_shape.unknown_rank, example, object)
    return (rng.normal(size=shape) if dtype.is_floating else rng.integers(0, 2, shape)).astype(
        dtype.as_numpy_dtype
    )


def outcome(work):
    try:
        return [np.asarray(value) for value in tf.nest.flatten(work(), expand_composites=True)]
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:300]}"


def session_results(folder, tags, signatures):
    """By signature, what a server would answer. The inputs are those for `signatures`, the original's."""

    def work(name):
        with tf1.Session(graph=tf.Graph(), config=CONFIG) as session:
            own = tf1.saved_model.load(session, tags, folder).signature_def[name]
            feeds = {
                own.inputs[key].name: example_input(info) for key, info in signatures[name].inputs.items()
            }
            return session.run([own.outputs[key].name for key in sorted(own.outputs)], feeds)

    return {name: outcome(lambda name=name: work(name)) for name in signatures}


def object_results(folder, tags, signatures):
    """Each signature gets a model of its own, since it may change the variables."""

    def work(name):
        loaded = tf.saved_model.load(folder, tags)
        if name == "load":
            return []
        inputs = {key: tf.constant(example_input(info)) for key, info in signatures[name].inputs.items()}
        return loaded.signatures[name](**inputs)

    return {name: outcome(lambda name=name: work(name)) for name in ["load", *signatures]}


def differences(before, after):
    """Where the original gives an answer, the new model must give the same."""
    for name, expected in before.items():
        got = after.get(name, "missing")
        if isinstance(expected, str):
            continue
        if isinstance(got, str):
            yield f"{name}: {got}"
        elif len(got) != len(expected) or not all(map(agree, got, expected)):
            yield f"{name}: {got} is not {expected}"[:400]


def agree(got, expected):
    if expected.dtype.kind != "f":
        return np.array_equal(got, expected)
    scale = np.abs(np.nan_to_num(expected)).max(initial=0)
    return got.shape == expected.shape and np.allclose(got, expected, 1e-4, 1e-4 * scale, equal_nan=True)


def compare(jobs_file):
    """Each job is an original folder, tags, and new folders, each with the signatures that it must have."""
    from tensorflow.python.saved_model import loader_impl

    reports = []
    for original, tags, copies in json.loads(Path(jobs_file).read_text()):
        faults, answered = [], 0
        meta_graph = next(
            m
            for m in loader_impl.parse_saved_model(original).meta_graphs
            if set(m.meta_info_def.tags) == set(tags)
        )
        signatures = {name: s for name, s in meta_graph.signature_def.items() if not name.startswith("__")}
        for results in (session_results, object_results):
            before = results(original, tags, signatures)
            # A model that draws random numbers cannot be compared.
            again = results(original, tags, signatures)
            before = {
                name: value for name, value in before.items() if not any(differences({name: value}, again))
            }
            for copy, names in copies:
                wanted = {name: s for name, s in signatures.items() if names is None or name in names}
                expected = {name: value for name, value in before.items() if name in wanted or name == "load"}
                answered += sum(
                    not isinstance(value, str) for name, value in expected.items() if name != "load"
                )
                found = differences(expected, results(copy, tags, wanted))
                faults += [f"{copy}, {results.__name__}, {fault}" for fault in found]
        reports.append({"faults": faults, "answered": answered})
    print(json.dumps(reports))


class Flow(tf.Module):
    """Reads variables in a branch within a loop within a call, and gathers from one."""

    def __init__(self, vocabulary):
        self.rows, self.shift = (
            tf.Variable(np.arange(12.0, dtype="f").reshape(4, 3)),
            tf.Variable([1.0, 2, 3]),
        )
        self.calls = tf.Variable(5.0)
        index = tf.lookup.TextFileIndex
        source = tf.lookup.TextFileInitializer(
            vocabulary, tf.int64, index.LINE_NUMBER, tf.int64, index.WHOLE_LINE
        )
        self.table = tf.lookup.StaticHashTable(source, 0)

    @tf.function
    def inner(self, x):
        def step(i, x):
            return i + 1, tf.cond(i % 2 == 0, lambda: x + self.shift, lambda: x * tf.gather(self.rows, i))

        return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1] + tf.gather_nd(self.rows, [1, 1])


def write_models(folder):
    Path(folder, "vocabulary.txt").write_text("3\n2\n")
    model, spec = Flow(f"{folder}/vocabulary.txt"), tf.TensorSpec([None, 3])
    functions = {
        "serving_default": (model.inner, spec),
        "counting": (lambda x: x + model.calls.assign_add(1.0) + model.shift, spec),
        "lookup": (lambda x: tf.gather(model.rows, model.table.lookup(x)), tf.TensorSpec([None], tf.int64)),
    }
    signatures = {name: tf.function(f).get_concrete_function(s) for name, (f, s) in functions.items()}
    tf.saved_model.save(model, f"{folder}/module", signatures)

    tf1.disable_control_flow_v2()

    def write_tf1_model(kind, use_resource):
        with tf1.Session(graph=tf.Graph()) as session:
            x = tf1.placeholder(tf.float32, [None, 3], "x")
            parts = tf1.get_variable(
                "w", [6, 3], partitioner=tf1.fixed_size_partitioner(2), use_resource=use_resource
            )
            bias = tf1.get_variable("b", [3], use_resource=use_resource)
            y = tf1.cond(tf.reduce_sum(x) > 0, lambda: x + bias, lambda: x - bias) + tf1.nn.embedding_lookup(
                parts, [1, 4]
            )
            y = tf1.while_loop(
                lambda i, _: i < 2, lambda i, y: (i + 1, y * bias + tf.gather(bias, i)), (0, y)
            )[1]
            session.run(tf1.global_variables_initializer())
            tf1.saved_model.simple_save(session, f"{folder}/{kind}", {"x": x}, {"y": tf.identity(y, "y")})
            tf1.train.Saver(sharded=True).save(session, f"{folder}/{kind}.ckpt")

    write_tf1_model("refs", False)
    write_tf1_model("resources", True)


def write_loader_cases(folder):
    """Models whose answer depends on a rule of the loaders."""

    def write(name, change):
        with tf1.Session(graph=tf.Graph()) as session:
            x, w = tf1.placeholder(tf.float32, [None, 2]), tf1.Variable([[1.0], [2]], name="w")
            other = tf1.Variable([[5.0], [7]], name="other")
            session.run(tf1.global_variables_initializer())
            signature = tf1.saved_model.predict_signature_def({"x": x}, {"y": x @ w - x @ other})
            builder = tf1.saved_model.Builder(f"{folder}/{name}")
            builder.add_meta_graph_and_variables(
                session, ["serve"], {"serving_default": signature}, **change(w, other)
            )
            if name == "no_saver":
                builder._saved_model.meta_graphs[0].ClearField("saver_def")
            builder.save()

    def shadowed(w, other):
        tf1.add_to_collection("table_initializer", other.assign([[0.0], [0]]).op)
        tf1.add_to_collection("saved_model_main_op", tf.no_op())
        tf1.add_to_collection("legacy_init_op", w.assign([[9.0], [9]]).op)
        return {}

    write("shadowed", shadowed)
    write("swapped", lambda w, other: {"saver": tf1.train.Saver({"w": other, "other": w}, reshape=True)})
    write("no_saver", lambda *_: {})


def clients(folder, *frozen):
    """OpenCV's largest relative error on each CNN, and the ops of each graph that tf2onnx leaves unconverted."""
    sys.path.append(folder)
    import cv2
    import onnx
    import tf2onnx

    report = {}
    for path in map(Path, frozen):
        graph_def = tf1.GraphDef.FromString(path.read_bytes())
        (source,), result = [node for node in graph_def.node if node.op == "Placeholder"], graph_def.node[-1]
        names = {"input_names": [f"{source.name}:0"], "output_names": [f"{result.name}:0"]}
        model, _ = tf2onnx.convert.from_graph_def(graph_def, **names)
        unknown = sorted({node.op_type for node in model.graph.node if not onnx.defs.has(node.op_type)})
        if not unknown:
            onnx.checker.check_model(model)
        report[path.stem] = {"unconverted": unknown}
        if any(node.op == "Conv2D" for node in graph_def.node):
            image = (
                np.random.default_rng(0)
                .normal(size=[abs(dim.size) for dim in source.attr["shape"].shape.dim])
                .astype("f")
            )
            with tf.Graph().as_default(), tf1.Session() as session:
                tf.import_graph_def(graph_def, name="")
                expected = session.run(names["output_names"][0], {names["input_names"][0]: image})
            net = cv2.dnn.readNetFromTensorflow(str(path))
            net.setInput(image.transpose(0, 3, 1, 2))
            report[path.stem]["opencv_error"] = float(
                np.abs(net.forward() - expected).max() / np.abs(expected).max()
            )
    print(json.dumps(report))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
