"""Times two frozen graphs in turns: tf-python deployment_peer.py INPUT.npz OURS.pb PEER.pb OUR_FEEDS_AND_FETCHES

Prints the quickest run of each as JSON, or null if the peer's graph does not run.
"""

import json
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

SECONDS = 6
v1 = tf.compat.v1
inputs, ours, theirs = (
    np.load(sys.argv[1]),
    *(v1.GraphDef.FromString(Path(p).read_bytes()) for p in sys.argv[2:4]),
)


def runner(graph_def: v1.GraphDef, feeds: dict[str, str], fetches: list[str]) -> Callable[[], object]:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    call = v1.Session(graph=graph).make_callable(fetches, [*feeds.values()])
    values = [inputs[key] for key in feeds]
    call(*values)
    return lambda: call(*values)


try:
    outputs = [f"{node.name}:0" for node in theirs.node if node.name.split("_")[0] == "Identity"]
    peer = runner(theirs, {key: f"{key}:0" for key in inputs}, outputs)
except tf.errors.InvalidArgumentError:
    print("null")
    sys.exit()
runs, best, end = [runner(ours, *json.loads(sys.argv[4])), peer], [np.inf, np.inf], time.monotonic() + SECONDS
while time.monotonic() < end:
    best = [
        min(seconds, *timeit.repeat(run, number=1, repeat=3)) for seconds, run in zip(best, runs, strict=True)
    ]
print(json.dumps(best))
