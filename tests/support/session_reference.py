"""Runs graphs in TensorFlow with Grappler off: `tf-python session_reference.py JOBS ANSWERS`, both pickles.

A job is a serialized GraphDef, feeds, fetches and a number of timed runs. Arrays travel as plain tuples,
since the two Pythons may have different NumPys.
"""

import pickle
import sys
import time
from pathlib import Path

import numpy as np


def pack(array):
    array = np.asarray(array, object if isinstance(array, bytes) else None)
    return array.dtype.name, array.shape, array.ravel().tolist() if array.dtype == object else array.tobytes()


def unpack(packed):
    dtype, shape, data = packed
    return (np.array(data, object) if dtype == "object" else np.frombuffer(data, dtype)).reshape(shape)


def answer(graph, feeds, fetches, timed_runs):
    """The fetched arrays and the best time of a warm run, or the text of an error."""
    import tensorflow.compat.v1 as tf

    config = tf.ConfigProto(allow_soft_placement=True)
    if not timed_runs:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    feeds = {name: unpack(packed) for name, packed in feeds.items()}
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(tf.GraphDef.FromString(graph), name="")
            with tf.Session(config=config) as session:
                results, seconds = session.run(fetches, feeds), []
                for _ in range(timed_runs):
                    start = time.perf_counter()
                    session.run(fetches, feeds)
                    seconds.append(time.perf_counter() - start)
    except (tf.errors.OpError, ValueError, TypeError) as error:
        return str(error)
    return [*map(pack, results)], min(seconds, default=None)


if __name__ == "__main__":
    jobs, answers = map(Path, sys.argv[1:])
    answers.write_bytes(pickle.dumps([answer(*job) for job in pickle.loads(jobs.read_bytes())]))
