"""What the public analyses say of real models agrees with their runs, and with TensorFlow's profiler."""

import json

import numpy as np
import pytest
from support.commands import ROOT
from support.observing import observed_run

import tfg_dialect as tfg
from tfg_dialect.analysis import Costs, nested_nodes

PROFILE = """
import json, sys, tensorflow.compat.v1 as tf
with tf.Graph().as_default() as graph:
    tf.import_graph_def(tf.GraphDef.FromString(open(sys.argv[1], "rb").read()), name="")
options = tf.profiler.ProfileOptionBuilder(tf.profiler.ProfileOptionBuilder.float_operation())
profile = tf.profiler.profile(graph, cmd="scope", options=options.with_empty_output().build())
counts, pending = {}, [profile]
for node in pending:
    pending += node.children
    counts[node.name] = node.float_ops
json.dump(counts, open(sys.argv[2], "w"))
"""


@pytest.fixture(scope="module")
def ranges_of():
    return tfg.load_plugin(ROOT / "examples/value_ranges.py").Ranges


def observed(zoo, name):
    module = tfg.load(zoo / name / "saved_model", signature="serving_default")
    interpreter = tfg.Interpreter(module)
    assert not interpreter.initialize()
    return module, observed_run(interpreter, dict(np.load(zoo / name / "input.npz")))


@pytest.mark.parametrize("name", ["lstm", "bigru", "small_cnn", "unet", "audio"])
def test_ranges_and_bytes_hold_in_a_run(zoo, ranges_of, name):
    module, arrays = observed(zoo, name)
    ranges = ranges_of(module)
    costs = Costs(module, {key: x.shape for key, x in np.load(zoo / name / "input.npz").items()})
    bounded = [value for value in arrays if ranges[value] != ranges.top]
    sized = [value for value in arrays if isinstance(costs.bytes(value), int)]
    assert len(bounded) >= 4 and len(sized) > 20
    for value in bounded:
        low, high = ranges[value]
        assert all(np.all((low <= array) & (array <= high)) for array in arrays[value]), value
    for value in sized:
        assert {array.nbytes for array in arrays[value]} == {costs.bytes(value)}, value


@pytest.mark.parametrize("passes", ["", "tfg-functional-to-region,tfg-trim-functions"])
def test_the_hidden_state_of_an_lstm_stays_between_minus_one_and_one(zoo, ranges_of, passes):
    module = tfg.load(zoo / "lstm/saved_model", signature="serving_default")
    tfg.run_passes(module, passes)
    ranges = ranges_of(module)
    loops = [node for node in nested_nodes(module) if node.node_name.endswith("lstm/while")]
    # Keras carries a counter, its limit, the time and a list of outputs ahead of the two states.
    assert [[ranges[state] for state in loop.outputs[4:6]] for loop in loops] == [[(-1, 1), ranges.top]] * 2


@pytest.mark.parametrize("name", ["small_cnn", "mobilenet_v2"])
def test_flops_are_those_of_tensorflows_profiler(zoo, reference, tmp_path, name):
    module = tfg.load(zoo / name / "saved_model", signature="serving_default")
    tfg.run_passes(module, "tfg-freeze,tfg-inline{aggressive=true},tfg-trim-functions")
    (sample,) = np.load(zoo / name / "input.npz").values()
    body = tfg.Body(tfg.graph_of(module))
    (placeholder,) = (node for node in body.nodes if node.op_type == "Placeholder")
    placeholder.set_attr("shape", sample.shape)
    tfg.save(module, tmp_path / "frozen.pb")
    reference.python("-c", PROFILE, tmp_path / "frozen.pb", tmp_path / "counts.json")
    counts, costs = json.loads((tmp_path / "counts.json").read_text()), Costs(module)
    # The profiler takes an Rsqrt for two operations, and has no count for ops such as Relu.
    nodes = [node for node in body.nodes if counts.get(node.node_name) and node.op_type != "Rsqrt"]
    assert {"Conv2D", "MatMul", "BiasAdd", "Mul"} <= {node.op_type for node in nodes}
    assert {node: costs.flops(node) for node in nodes} == {node: counts[node.node_name] for node in nodes}
