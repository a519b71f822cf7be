"""Runs cases in TensorFlow: python in_tensorflow.py CASES ANSWERS

Both files are pickles of plain values, since this Python does not have our package. A case has a list of
(op, inputs, attrs), and the arguments of `differentiate` if it has a gradient. An input is an array, a list of
inputs, or (step, output) for an earlier result. An attribute that is a dictionary describes a function.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function, op_def_library, op_def_registry

v1 = tf.compat.v1
CONFIG = v1.ConfigProto()
CONFIG.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
CONFIG.graph_options.rewrite_options.disable_meta_optimizer = True
CONFIG.inter_op_parallelism_threads = CONFIG.intra_op_parallelism_threads = 1
# Their outputs are typed as tensors, but stand for variables, tables, arrays and stacks.
GIVE_HANDLES = {
    *("Variable", "VariableV2", "HashTable", "MutableHashTable", "MutableHashTableOfTensors"),
    *("TensorArrayV2", "TensorArrayGradV2", "Stack"),
}


def build(steps, make_input, in_order=True):
    """The steps as ops that run in order, and for each the tensors to fetch: None for a handle."""
    ops, fetches, before = [], [], []
    for name, _, _ in steps:
        # TensorFlow still runs a retired op in a graph of an older version, and importing one makes it so.
        if retired := op_def_registry.get(name).deprecation.version:
            tf.import_graph_def(
                v1.GraphDef(versions={"producer": retired - 1}, node=[{"name": "old", "op": "NoOp"}])
            )

    def operand(value):
        if isinstance(value, list):
            return [operand(item) for item in value]
        return ops[value[0]].outputs[value[1]] if isinstance(value, tuple) else make_input(value)

    def fetch(op, tensor):
        if tensor.dtype in (tf.resource, tf.variant) or op.type in GIVE_HANDLES:
            return None
        # Later steps may write into a variable's buffer.
        is_copied = len(steps) > 1 and in_order and not tensor.dtype.is_quantized
        return tf.raw_ops.DeepCopy(x=tensor) if is_copied else tensor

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
        attrs = {key: traced(**value) if isinstance(value, dict) else value for key, value in attrs.items()}
        operands = dict(zip(names, map(operand, inputs), strict=True))
        if name in ("Const", "HostConst"):
            attrs = {**attrs, "value": tf.make_tensor_proto(attrs["value"])}
        if attrs.get("shape", ()) is None:
            attrs = {**attrs, "shape": tf.TensorShape(None)}
        if "output_shapes" in attrs:
            attrs = {**attrs, "output_shapes": [*map(tf.TensorShape, attrs["output_shapes"])]}
        with tf.control_dependencies(before if in_order else []):
            op = op_def_library._apply_op_helper(name, name="step", **operands, **attrs)[2]
        ops.append(op)
        fetches.append([fetch(op, tensor) for tensor in op.outputs])
        before = [op, *(tensor for tensor in fetches[-1] if tensor is not None)]
    return ops, fetches


def traced(arguments, steps, results):
    def body(*values):
        first = ("IdentityN", [list(values)], {})
        ops, _ = build([first, *steps], lambda x: x if tf.is_tensor(x) else tf.constant(x), in_order=False)
        return [ops[index].outputs[output] for index, output in results]

    specs = [tf.TensorSpec(None, dtype) for dtype in arguments]
    concrete = tf.function(body, autograph=False).get_concrete_function(*specs)
    concrete.add_to_graph(v1.get_default_graph())
    return concrete


def static_shape(shape):
    return None if shape.rank is None else tuple(shape.as_list())


def dtype_of(array):
    return tf.string if array.dtype == object else tf.as_dtype(array.dtype)


def compiled(steps):
    """Like `build`, for ops that only XLA runs. It needs many of their inputs to be constants."""
    fetches = tf.function(
        lambda: build(steps, tf.constant, in_order=False)[1], jit_compile=True, autograph=False
    )()
    return [fetches[-1][0].op], fetches


def run(steps):
    """Inputs are fed with unknown shapes, so that the kernels judge them and not the shape functions."""
    feeds, answer = {}, {"is_built": False}

    def fed(array):
        # These two ops cannot be built unless the number of blocks is known.
        shaped = steps[0][0] in ("SpaceToBatchND", "BatchToSpaceND") and array.dtype == np.int32
        feeds[placeholder := v1.placeholder(dtype_of(array), array.shape if shaped else None)] = array
        return placeholder

    try:
        with tf.Graph().as_default():
            ops, fetches = compiled(steps) if steps[0][0].startswith("Xla") else build(steps, fed)
            answer["is_built"] = True
            wanted = {(i, j): t for i, row in enumerate(fetches) for j, t in enumerate(row) if t is not None}
            with v1.Session(config=CONFIG) as session:
                values, _ = session.run([wanted, ops[-1]], feeds)
    except (tf.errors.OpError, TypeError, ValueError):
        return answer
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


def differentiate(steps, variables):
    """By SymbolicGradient, which is what a pass must agree with. Where that has no answer, by `tf.gradients`."""
    flat = [
        x
        for _, inputs, _ in steps
        for group in inputs
        for x in (group if isinstance(group, list) else [group])
    ]
    arrays = {id(x): x for x in flat if isinstance(x, np.ndarray) and x.dtype.kind == "f"}

    def forward(*arguments):
        given = dict(zip(arrays, arguments, strict=True))
        ops, _ = build(steps, lambda x: given[id(x)] if id(x) in given else tf.constant(x), in_order=False)
        return [y for y in ops[-1].outputs if y.dtype.is_floating]

    def symbolic(xs, ys, dys):
        callee = function.Defun(*(x.dtype for x in xs))(forward)
        callee.add_to_graph(v1.get_default_graph())
        return tf.raw_ops.SymbolicGradient(
            input=[*xs, *dys], Tout=[*map(dtype_of, arrays.values())], f=callee
        )

    def by_python(xs, ys, dys):
        return tf.gradients(ys, xs, dys, unconnected_gradients="zero")

    def attempt(method):
        with tf.Graph().as_default(), v1.Session(config=CONFIG) as session:
            held = {id(x): tf.Variable(x) for x in variables}
            if held:
                session.run([variable.initializer for variable in held.values()])
            xs = [held[key].handle if key in held else tf.identity(x) for key, x in arrays.items()]
            ys = forward(*xs)
            dys = [tf.reshape(tf.cos(tf.cast(tf.range(tf.size(y)), y.dtype)), tf.shape(y)) for y in ys]
            return [*map(np.asarray, session.run([*map(tf.convert_to_tensor, method(xs, ys, dys))]))]

    try:
        return attempt(symbolic)
    except tf.errors.OpError:
        return attempt(by_python)


def answer(steps, to_differentiate):
    found = run(steps)
    runs_if_fed = "outputs" in found or steps[0][0].startswith("Placeholder")
    found["shapes"] = infer(steps) if runs_if_fed else None
    if to_differentiate:
        found["gradients"] = differentiate(*to_differentiate)
    return found


if __name__ == "__main__":
    answers = []
    for case in pickle.loads(Path(sys.argv[1]).read_bytes()):
        # Should TensorFlow crash, the last line names the case.
        print(len(answers), case[0][-1][0], flush=True)
        answers.append(answer(*case))
    Path(sys.argv[2]).write_bytes(pickle.dumps(answers))
