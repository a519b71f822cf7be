"""Runs cases in TensorFlow: tf-python kernel_reference.py CASES ANSWERS

Both files are pickles of plain values, since this Python does not have our package. A case is a list of
(op, inputs, attrs); an input is an array, a list of inputs, or (step, output) for an earlier result.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

v1 = tf.compat.v1
CONFIG = v1.ConfigProto()
CONFIG.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True


def build(steps, make_input):
    """The steps as ops that run in order, and for each the tensors to fetch: None for a handle."""
    ops, fetches, before = [], [], []

    def operand(value):
        if isinstance(value, list):
            return [operand(item) for item in value]
        return ops[value[0]].outputs[value[1]] if isinstance(value, tuple) else make_input(value)

    def fetch(op, tensor):
        if tensor.dtype in (tf.resource, tf.variant) or op.type in ("Variable", "VariableV2"):
            return None
        # Later steps may write into a variable's buffer.
        return tf.raw_ops.DeepCopy(x=tensor) if len(steps) > 1 else tensor

    for name, inputs, attrs in steps:
        signature = op_def_registry.get(name)
        names = [arg.name for arg in signature.input_arg]
        implied = {
            a for arg in signature.input_arg for a in (arg.type_attr, arg.number_attr, arg.type_list_attr)
        }
        # None asks for the default.
        attrs = {
            a.name: None for a in signature.attr if a.HasField("default_value") and a.name not in implied
        } | attrs
        operands = dict(zip(names, map(operand, inputs), strict=True))
        if name == "Const":
            attrs = {**attrs, "value": tf.make_tensor_proto(attrs["value"])}
        if attrs.get("shape", ()) is None:
            attrs = {**attrs, "shape": tf.TensorShape(None)}
        with tf.control_dependencies(before):
            op = op_def_library._apply_op_helper(name, name="step", **operands, **attrs)[2]
        ops.append(op)
        fetches.append([fetch(op, tensor) for tensor in op.outputs])
        before = [op, *(tensor for tensor in fetches[-1] if tensor is not None)]
    return ops, fetches


def plain(value):
    if isinstance(value, list):
        return tuple(map(plain, value))
    if isinstance(value, tf.DType):
        return {"dtype": value.as_datatype_enum}
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if hasattr(value, "unknown_rank"):
        return static_shape(tf.TensorShape(value))
    return tf.make_ndarray(value) if hasattr(value, "tensor_shape") else value


def static_shape(shape):
    return None if shape.rank is None else tuple(shape.as_list())


def dtype_of(array):
    return tf.string if array.dtype == object else tf.as_dtype(array.dtype)


def run(steps):
    """Inputs are fed with unknown shapes, so that the kernels judge them and not the shape functions."""
    feeds, answer = {}, {}

    def fed(array):
        # These two ops cannot be built unless the number of blocks is known.
        shaped = steps[0][0] in ("SpaceToBatchND", "BatchToSpaceND") and array.dtype == np.int32
        feeds[placeholder := v1.placeholder(dtype_of(array), array.shape if shaped else None)] = array
        return placeholder

    try:
        with tf.Graph().as_default():
            ops, fetches = build(steps, fed)
            answer["attrs"] = [{a.name: plain(op.get_attr(a.name)) for a in op.op_def.attr} for op in ops]
            wanted = {(i, j): t for i, row in enumerate(fetches) for j, t in enumerate(row) if t is not None}
            with v1.Session(config=CONFIG) as session:
                values, _ = session.run([wanted, ops[-1]], feeds)
    except (tf.errors.OpError, TypeError, ValueError) as error:
        return {**answer, "error": str(error)[:2000]}
    values = {key: np.array(v, object if isinstance(v, bytes) else None) for key, v in values.items()}
    answer["outputs"] = [[values.get((i, j)) for j in range(len(row))] for i, row in enumerate(fetches)]
    return answer


def infer(steps):
    """The shapes that TensorFlow infers from constant integers, and other inputs of an unknown first size."""

    def described(array):
        if array.dtype in (np.int32, np.int64):
            return tf.constant(array)
        return v1.placeholder(dtype_of(array), (None, *array.shape[1:])[: array.ndim])

    try:
        with tf.Graph().as_default():
            return [[static_shape(t.shape) for t in op.outputs] for op in build(steps, described)[0]]
    except ValueError:
        return None


if __name__ == "__main__":
    answers = []
    for case in pickle.loads(Path(sys.argv[1]).read_bytes()):
        # Should TensorFlow crash, the last line names the case.
        print(len(answers), case[-1][0], flush=True)
        answers.append(run(case))
        runs_if_fed = "outputs" in answers[-1] or case[0][0].startswith("Placeholder")
        answers[-1]["shapes"] = infer(case) if runs_if_fed else None
    Path(sys.argv[2]).write_bytes(pickle.dumps(answers))
