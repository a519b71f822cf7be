"""The runs of the traps, for the tests of exports."""

import json

import numpy as np

import tfg_dialect as tfg


def feed(name, array):
    """The entry of `--feeds` that states the type of this array."""
    return f"{name}={'x'.join(map(str, [*np.shape(array), tfg.DType.from_numpy(array.dtype)]))}"


def array_of(tensor):
    dtype = tfg.DType[tensor["dtype"].upper()]
    convert = str.encode if dtype == tfg.DType.STRING else float
    values = [convert(x) if isinstance(x, str) else x for x in tensor["values"]]
    return np.array(values, dtype.numpy).reshape(tensor["shape"])


def trap_runs(traps):
    """Yields the file, the case, one of its runs that has results, and the arrays which that feeds."""
    for source in sorted([*traps.glob("cases/*.pbtxt"), *traps.glob("found/*.pbtxt")]):
        case = json.loads(source.with_suffix(".json").read_text())
        for run in case["runs"]:
            if isinstance(run.get("expect"), list):
                yield source, case, run, {name: array_of(tensor) for name, tensor in run["feeds"].items()}
