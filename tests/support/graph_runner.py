"""Runs in the Python that has TensorFlow: `graph_runner.py TRAPS MODE JOBS.pickle`.

It replaces the jobs in the file with their results.
"""

import pickle
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, sys.argv[1])

import check_traps
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

v1 = tf.compat.v1


def judge(graph, case):
    return check_traps.judge(graph, case)


def run(graph, feeds, fetches, targets):
    """For each set of feeds, the fetched arrays or TensorFlow's error."""
    runs = [
        {"feeds": {name: check_traps.encode(np.array(*value)) for name, value in f.items()}} for f in feeds
    ]
    case = {"fetches": fetches, "targets": targets, "runs": runs}
    return check_traps.execute(v1.GraphDef.FromString(graph), case)


def imports(graph):
    """None, or why TensorFlow does not import the graph."""
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(v1.GraphDef.FromString(graph), name="")
    except Exception as error:
        return check_traps.one_line(error)
    return None


def serve(folder, graph):
    """The outputs of a SavedModel with another graph in it. That graph also restores and saves the variables."""
    model = SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())
    model.meta_graphs[0].graph_def.ParseFromString(graph)
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tempfile.TemporaryDirectory() as copy, v1.Session(graph=tf.Graph(), config=config) as session:
        Path(copy, "saved_model.pb").write_bytes(model.SerializeToString())
        Path(copy, "variables").symlink_to(Path(folder, "variables"))
        meta_graph = v1.saved_model.load(session, ["serve"], copy)
        signature, saver, rng = (
            meta_graph.signature_def["serving_default"],
            meta_graph.saver_def,
            np.random.default_rng(0),
        )
        saved = session.run(saver.save_tensor_name, {saver.filename_tensor_name: f"{copy}/again"})
        session.run(saver.restore_op_name, {saver.filename_tensor_name: saved})
        feeds = {
            info.name: rng.normal(size=[size.size if size.size >= 0 else 2 for size in info.tensor_shape.dim])
            for info in signature.inputs.values()
        }
        return [
            output.tolist() for output in session.run([i.name for i in signature.outputs.values()], feeds)
        ]


work, file = {f.__name__: f for f in (judge, run, imports, serve)}[sys.argv[2]], Path(sys.argv[3])
file.write_bytes(pickle.dumps([work(*job) for job in pickle.loads(file.read_bytes())]))
