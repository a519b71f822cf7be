"""Runs in TensorFlow's Python: loads SavedModels in each of TensorFlow's three loaders, and runs their signatures.

three_loaders.py JOBS.json, where a job is a folder, the numbers that fill every input, and the names of loaders. It
prints, for each job and loader, the results as `SIGNATURE/KEY`, or an error.
"""

import ctypes
import json
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.saved_model import loader_impl

tf1 = tf.compat.v1
POINTER = ctypes.c_void_p


def signatures_of(folder):
    found = loader_impl.parse_saved_model(folder).meta_graphs[0].signature_def
    return {name: signature for name, signature in found.items() if not name.startswith("__saved_model")}


def value_for(info, x):
    if info.dtype == tf.bool.as_datatype_enum:
        return np.array(False)
    sizes = [len(x) if dim.size < 0 else dim.size for dim in info.tensor_shape.dim]
    return np.resize(x, sizes or x.shape).astype(tf.as_dtype(info.dtype).as_numpy_dtype)


def tensor_names(info):
    sparse = info.coo_sparse
    names = [info.name, sparse.indices_tensor_name, sparse.values_tensor_name, sparse.dense_shape_tensor_name]
    return [name for name in [*names, *(part.name for part in info.composite_tensor.components)] if name]


def by_names(folder, x, run):
    results = {}
    for name, signature in signatures_of(folder).items():
        feeds = {info.name: value_for(info, x) for info in signature.inputs.values()}
        for key, info in signature.outputs.items():
            results[f"{name}/{key}"] = [run(fetch, feeds) for fetch in tensor_names(info)]
    return results


def in_session(folder, x):
    with tf1.Session(graph=tf.Graph()) as session:
        tf1.saved_model.load(session, ["serve"], folder)
        return by_names(folder, x, session.run)


def as_object(folder, x):
    loaded, results = tf.saved_model.load(folder, ["serve"]), {}
    for name, signature in signatures_of(folder).items():
        inputs = {key: tf.constant(value_for(info, x)) for key, info in signature.inputs.items()}
        for key, value in loaded.signatures[name](**inputs).items():
            results[f"{name}/{key}"] = tf.nest.flatten(value, expand_composites=True)
    return results


class Output(ctypes.Structure):
    _fields_ = (("operation", POINTER), ("index", ctypes.c_int))


def in_cpp(folder, x):
    """Through the C API, which calls LoadSavedModel as TensorFlow Serving does."""
    library = ctypes.CDLL(str(Path(tf.sysconfig.get_lib(), "libtensorflow_cc.so.2")))

    def call(name, *arguments, result=POINTER):
        function = getattr(library, f"TF_{name}")
        function.restype = result
        returned = function(*arguments)
        return POINTER(returned) if result is POINTER else returned

    def checked(name, *arguments):
        returned = call(name, *arguments, status := call("NewStatus"))
        if call("GetCode", status, result=ctypes.c_int):
            raise RuntimeError(call("Message", status, result=ctypes.c_char_p).decode())
        return returned

    def output(name):
        node, port = name.split(":")
        operation = call("GraphOperationByName", graph, node.encode())
        assert operation, name
        return Output(operation, int(port))

    def tensor(array):
        sizes, dtype = (ctypes.c_int64 * array.ndim)(*array.shape), tf.as_dtype(array.dtype).as_datatype_enum
        made = call("AllocateTensor", dtype, sizes, array.ndim, ctypes.c_size_t(array.nbytes))
        ctypes.memmove(call("TensorData", made), array.tobytes(), array.nbytes)
        return made

    def run(fetch, feeds):
        count, results = len(feeds), (POINTER * 1)()
        inputs = (Output * count)(*map(output, feeds)), (POINTER * count)(*map(tensor, feeds.values())), count
        checked("SessionRun", session, None, *inputs, (Output * 1)(output(fetch)), results, 1, None, 0, None)
        found = POINTER(results[0])
        rank, dtype = (call(name, found, result=ctypes.c_int) for name in ("NumDims", "TensorType"))
        shape = [call("Dim", found, axis, result=ctypes.c_int64) for axis in range(rank)]
        data = ctypes.string_at(
            call("TensorData", found), call("TensorByteSize", found, result=ctypes.c_size_t)
        )
        return np.frombuffer(data, tf.as_dtype(dtype).as_numpy_dtype).reshape(shape)

    graph, tags = call("NewGraph"), (ctypes.c_char_p * 1)(b"serve")
    session = checked(
        "LoadSessionFromSavedModel", call("NewSessionOptions"), None, folder.encode(), tags, 1, graph, None
    )
    return by_names(folder, x, run)


def gradient(folder, x):
    """Of the sum of the object's function `serve`, which needs what a custom gradient captured."""
    loaded = tf.saved_model.load(folder)
    with tf.GradientTape() as tape:
        tape.watch(x := tf.constant(x))
        y = loaded.serve(x)["y"]
    return {"x": [tape.gradient(y, x)]}


def called(path, x):
    """What a function of the loaded object computes, for `FOLDER:NAME`."""
    folder, name = path.rsplit(":", 1)
    loaded = tf.saved_model.load(folder)
    function = getattr(loaded, name)
    (spec,) = function.concrete_functions[0].structured_input_signature[0]
    return {f"{name}/output_0": [function(np.resize(x, [size or len(x) for size in spec.shape]))]}


def restored(path, x):
    """What a checkpoint's `.meta` computes, for `FILE:FEED:FETCH`. A flag without a default is false."""
    file, feed, fetch = path.rsplit(":", 2)
    with tf1.Session(graph=tf.Graph()) as session:
        tf1.train.import_meta_graph(file).restore(session, file.removesuffix(".meta"))
        session.run([tf1.tables_initializer(), tf1.local_variables_initializer()])
        nodes = [op for op in session.graph.get_operations() if op.type == "Placeholder" or op.name == feed]
        infos = [tf1.saved_model.build_tensor_info(node.outputs[0]) for node in nodes]
        feeds = {info.name: value_for(info, x) for info in infos}
        return {f"serving_default/{fetch}": [session.run(f"{fetch}:0", feeds)]}


def outcome(loader, folder, x):
    try:
        results = loader(folder, np.array(x, np.float32))
        return {name: [np.asarray(part).tolist() for part in parts] for name, parts in results.items()}
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:300]}"


if __name__ == "__main__":
    loaders = {"object": as_object, "session": in_session, "C++": in_cpp}
    loaders |= {"gradient": gradient, "function": called, "meta": restored}
    jobs = json.loads(Path(sys.argv[1]).read_text())
    print(
        json.dumps([{name: outcome(loaders[name], folder, x) for name in names} for folder, x, names in jobs])
    )
