"""Every public Keras layer runs in the interpreter and gives TensorFlow's answer, also in training."""

import json

import numpy as np
from support.commands import ROOT

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference
from tfg_dialect.semantics.running.interpreter import runnable_entries

NOT_SAVED = {"Layer", "Wrapper", "InputLayer", "FlaxLayer", "JaxLayer", "TorchModuleWrapper"}


def faults_of(folder):
    module = tfg.load(folder / "model")
    interpreter, feeds = tfg.Interpreter(module), dict(np.load(folder / "input.npz"))
    yield from interpreter.initialize().values()
    for entry in sorted(runnable_entries(module), key=lambda entry: entry.name):
        outcome, expected = interpreter.attempt(entry, feeds), np.load(folder / f"{entry.name}.npz")
        for port in entry.fetches:
            name = port.tensor.with_port()
            if fault := outcome.failures.get(name) or difference(expected[port.key], outcome.values[name]):
                yield f"{entry.name}: {fault}"


def test_keras_layers(reference):
    folder = reference.written_by(ROOT / "tests/support/keras_layers.py")
    reasons = json.loads((folder / "layers.json").read_text())
    saved = [name for name, reason in reasons.items() if reason is None]
    faults = {name: fault for name in saved if (fault := next(faults_of(folder / name), None))}
    print(f"{len(saved) - len(faults)} of {len(reasons)} layers run")
    assert not faults
    assert {name: reason for name, reason in reasons.items() if reason and name not in NOT_SAVED} == {}
    assert len(saved) >= 0.95 * len(reasons)
