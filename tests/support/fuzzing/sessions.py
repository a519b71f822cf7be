"""Runs a program in TensorFlow with Grappler off, and compares the answers of two graphs."""

import random
import re
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow.python.client import pywrap_tf_session as c_api
from tensorflow.python.framework import c_api_util

from .generator.state import CHECK_NAME

v1 = tf.compat.v1


@dataclass
class Failure:
    message: str
    is_check: bool = False


def all_nodes(graph):
    return [*graph.node, *(node for function in graph.library.function for node in function.node_def)]


def _config(threads):
    config = v1.ConfigProto(inter_op_parallelism_threads=threads, intra_op_parallelism_threads=1)
    config.use_per_session_threads = threads > 1
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def run_program(serialized, runs, threads=1, order=None):
    """The fetched arrays of each run in one session, up to the first `Failure`. `order` shuffles the nodes."""
    graph_def, config = v1.GraphDef.FromString(serialized), _config(threads)
    for node in all_nodes(graph_def):
        if node.op.endswith("PartitionedCall"):  # A call has a configuration of its own.
            node.attr["config_proto"].s = _config(1).SerializeToString()
    if order is not None:
        for nodes in [graph_def.node, *(function.node_def for function in graph_def.library.function)]:
            rng = random.Random(order)
            nodes.sort(key=lambda _, rng=rng: rng.random())
    answers = []
    try:
        with v1.Session(graph=_imported(graph_def), config=config) as session:
            for feeds, fetches, targets in runs:
                answers.append(_run(session, feeds, fetches, targets))
    except (tf.errors.OpError, ValueError, KeyError) as error:
        message = " ".join(getattr(error, "message", str(error)).split())
        is_check = re.search(rf"\{{\{{node (\S*/)?{CHECK_NAME}(_\d+)?\}}\}}", message) is not None
        answers.append(Failure(message[:400], is_check))
    return answers


def _imported(graph_def):
    """As `tf.import_graph_def`, but it makes no Python object for each node and function, which is slow."""
    graph, options = tf.Graph(), c_api_util.ScopedTFImportGraphDefOptions()
    with c_api_util.tf_buffer(graph_def.SerializeToString()) as buffer, graph._c_graph.get() as c_graph:
        c_api.TF_DeleteImportGraphDefResults(
            c_api.TF_GraphImportGraphDefWithResults(c_graph, buffer, options.options)
        )
    return graph


def _run(session, feeds, fetches, targets):
    operations = {c_api.TF_OperationName(op): op for op in session.graph.new_operations()}

    def output(name):
        node, port = name.split(":")
        return c_api_util.tf_output(operations[node], int(port))

    given = {output(name): array for name, array in feeds.items()}
    return session._call_tf_sessionrun(
        None, given, list(map(output, fetches)), [operations[t] for t in targets], None
    )


def _same(want, got, is_rounded):
    if (want.dtype, want.shape) != (got.dtype, got.shape):
        return False
    if is_rounded:
        return np.allclose(got, want, rtol=1e-4, atol=0)
    if want.dtype.kind == "c":
        return _same(want.real, got.real, False) and _same(want.imag, got.imag, False)
    if not tf.as_dtype(want.dtype).is_floating:
        return np.array_equal(want, got)
    want, got = want.astype(np.float64), got.astype(np.float64)
    return bool(
        np.all((want == got) & (np.signbit(want) == np.signbit(got)) | np.isnan(want) & np.isnan(got))
    )


def difference(runs, wanted, gotten):
    """None, or the kind of the first difference and a line on it.

    A pass may remove a node that fails if nothing needs it, so only the failure of a check must stay.
    """
    for number, ((_, fetches, _), want, got) in enumerate(zip(runs, wanted, gotten, strict=False)):
        if isinstance(want, Failure):
            if want.is_check and not isinstance(got, Failure):
                return "lost error", f"run {number} must fail: {want.message}"
            return None
        if isinstance(got, Failure):
            return "new error", f"run {number} fails: {got.message}"
        for name, before, after in zip(fetches, map(np.asarray, want), map(np.asarray, got), strict=True):
            if not _same(before, after, name.startswith("rounded")):
                before, after = (
                    f"{a.dtype}{list(a.shape)} {a.ravel()[:8].tolist()}" for a in (before, after)
                )
                return "wrong value", f"run {number}: {name} is {after}, not {before}"
    return None
