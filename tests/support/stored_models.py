"""The small models that `write_models.py` wrote with TensorFlow, and TensorFlow's answers for them."""

from pathlib import Path

import numpy as np

import tfg_dialect as tfg

MODELS = Path(__file__).with_name("models")
X = np.array([[1, -2], [0.5, 3]], np.float32)


def answer(name, key="serving_default/y"):
    """`name` is a model's folder, or a file in it."""
    return np.load(MODELS / f"{Path(name).parts[0]}.npz")[key]


def rewritten(name, passes, **options):
    module = tfg.load(MODELS / name, **options)
    tfg.run_passes(module, passes)
    return module


def results(module, feeds=None, fetches=None):
    interpreter = tfg.Interpreter(module)
    assert interpreter.initialize() == {}
    return interpreter.run({"x": X} if feeds is None else feeds, fetches)


def assert_gives(module, expected, feeds=None):
    (found,) = results(module, feeds).values()
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def op_types(module):
    graph_def = tfg.to_graph_def(module)
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    return {node.op for nodes in bodies for node in nodes}


def assert_frozen(module):
    assert op_types(module).isdisjoint({"VarHandleOp", "VariableV2", "RestoreV2"})
