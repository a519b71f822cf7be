"""Runs in TensorFlow's Python: writes checkpoints into FOLDER, and pickles what TensorFlow reads.

Usage: record_checkpoints.py FOLDER [OTHER_PREFIX...]
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import types_pb2

SLICE_SPECS = ["9000 4 0,64:-", "9000 4 60,8500:1,2", "9000 4 -:3,1"]


def save(prefix, tensors, specs=None):
    names, values = zip(*tensors, strict=True)
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=names, shape_and_slices=specs or [""] * len(names), tensors=values
    )


def write_dtypes(prefix):
    tensors = []
    for number in types_pb2.DataType.values():
        if 0 < number < 100 and number not in (tf.string, tf.resource, tf.variant):
            dtype = tf.as_dtype(number)
            for shape in [(), (2, 3), (0, 2)]:
                value = np.random.default_rng(number).uniform(0.5, 2, shape).astype(dtype.as_numpy_dtype)
                tensors.append((f"{dtype.name}/{shape}", tf.constant(value, dtype)))
    save(prefix, tensors)


def write_strings(prefix):
    values = [b"a\0", b"", [], [[b"", b"\xff"], [b"x" * 70000, b"y"]]]
    save(prefix, [(f"é{number}", tf.constant(value, tf.string)) for number, value in enumerate(values)])


def write_many_keys(prefix):
    save(prefix, [(f"layer_{number}/{'long' * 30}", tf.constant(number)) for number in range(5000)])


def write_sliced_shards(prefix):
    grid = np.arange(36000, dtype=np.float32).reshape(9000, 4)
    parts = {"0,64:-": grid[:64], "64,8200:-": grid[64:8264], "8264,736:0,1": grid[8264:, :1]}
    parts["8264,736:1,3"] = grid[8264:, 1:]
    shards = [f"{prefix}_part{number}" for number in range(len(parts))]
    for shard, (spec, part) in zip(shards, parts.items(), strict=True):
        save(shard, [("grid", part)], [f"9000 4 {spec}"])
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=shards, destination_prefix=prefix)


def write_sliced_strings(prefix):
    """TensorFlow writes these, but cannot put them together again."""
    save(prefix, [("text", ["a", "bc"]), ("text", ["def"])], ["3 0,2", "3 2,1"])


def write_objects(prefix):
    tf.train.Checkpoint(weights=tf.Variable([1.0, 2.0])).write(prefix)


def write_unusual(folder):
    tf.raw_ops.Save(filename=f"{folder}/v1", tensor_names=["x"], data=[1.0])
    items = tf.raw_ops.TensorListFromTensor(tensor=[1.0], element_shape=tf.constant([], tf.int32))
    save(f"{folder}/variant", [("x", items)])


def restore(prefix, key, dtype, spec=""):
    (tensor,) = tf.raw_ops.RestoreV2(
        prefix=prefix, tensor_names=[key], shape_and_slices=[spec], dtypes=[dtype]
    )
    return describe(tensor.numpy(), dtype)


def describe(value, dtype):
    """In plain Python, since the two sides may have different NumPys."""
    array = np.asarray(value, object if dtype == tf.string else None)
    return dtype.as_datatype_enum, array.shape, array.tolist() if dtype == tf.string else array.tobytes()


def record(prefix):
    dtypes = tf.train.load_checkpoint(prefix).get_variable_to_dtype_map()
    return {key: restore(prefix, key, dtype) for key, dtype in dtypes.items()}


def main(folder, *others):
    writers = [write_dtypes, write_strings, write_many_keys, write_sliced_shards, write_objects]
    prefixes = [f"{folder}/{write.__name__.removeprefix('write_')}" for write in writers]
    for write, prefix in zip(writers, prefixes, strict=True):
        write(prefix)
    write_unusual(folder)
    write_sliced_strings(f"{folder}/sliced_strings")
    slices = {spec: restore(f"{folder}/sliced_shards", "grid", tf.float32, spec) for spec in SLICE_SPECS}
    tensors = {prefix: record(prefix) for prefix in [*prefixes, *others]}
    Path(folder, "record.pickle").write_bytes(pickle.dumps({"tensors": tensors, "slices": slices}))


if __name__ == "__main__":
    main(*sys.argv[1:])
