"""Inputs for the corpus's frozen graphs, and the interpreter's answers to them."""

import numpy as np
from support.reference import LARGE_GRAPH_BYTES, corpus_graphs

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.semantics.running.random_inputs import random_inputs

SCRATCH_SPACE = {f"batchnorm1:{port}" for port in (3, 4, 5)}
"""TensorFlow leaves these outputs of an inference batch norm undefined."""


def inputs_for(interpreter, entry):
    feeds = random_inputs(interpreter, entry, seed=1)
    if "keep_prob:0" in feeds:  # With this their dropout is not random.
        feeds |= {"keep_prob:0": np.float32(1), "X:0": np.random.default_rng(0).random((2, 784), np.float32)}
    return feeds


def frozen_runs(corpus, *, is_full=True):
    """Yields the path, the feeds and the results of each frozen graph that the interpreter runs."""
    for row in corpus_graphs(corpus):
        if "frozen" not in row["features"] or row["tf_loads"] != "yes":
            continue
        if is_full or row["path"].stat().st_size < 10 * LARGE_GRAPH_BYTES:
            interpreter, entry = tfg.Interpreter(module := tfg.load(row["path"])), main_entry(module)
            outcome = interpreter.attempt(entry, feeds := inputs_for(interpreter, entry))
            if not outcome.failures:
                names = (port.tensor.with_port() for port in entry.fetches)
                yield (
                    row["path"],
                    feeds,
                    {name: outcome.values[name] for name in names if name not in SCRATCH_SPACE},
                )
