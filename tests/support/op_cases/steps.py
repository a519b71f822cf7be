"""What cases are written with. A case is a list of steps, valid or not, and TensorFlow supplies its answer."""

import zlib
from functools import cache

import ml_dtypes
import numpy as np

from tfg_dialect.dtypes import DType

BF16, F16, F32, F64, C64 = ml_dtypes.bfloat16, np.float16, np.float32, np.float64, np.complex64
I32, I64 = np.int32, np.int64
FLOATS = [F16, BF16, F32, F64]
TYPES = [*FLOATS, np.int8, np.int16, I32, I64, np.uint8, np.uint32, np.uint64, C64, bool, object]
FLOAT, INT, LONG, STRING = DType.FLOAT32, DType.INT32, DType.INT64, DType.STRING
INF, NAN = np.inf, np.nan
DECLINE_SUBNORMALS = {"Atan2", "FloorMod", "Mod", "NextAfter", "Pow", "Sign", "TruncateMod"}

CHECKPOINT = "model/variables/variables"

_draws = []


def tensor(value):
    """Python numbers become 32-bit ones, and an empty list a vector of integers."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    array = np.array(value)
    if array.dtype.kind == "S":
        return np.array(value, object)
    return array.astype({"f": F32, "i": I32, "b": bool}[array.dtype.kind] if array.size else I32)


def longs(values):
    return np.array(values, I64)


def strings(*shape):
    """An empty tensor of strings."""
    return np.empty(shape or (0,), object)


class Many(tuple):
    """The operands of a list argument."""


def step(op, *inputs, **attrs):
    """A tuple (step, output) stands for an earlier result."""

    def operand(value):
        if isinstance(value, Many):
            return [operand(item) for item in value]
        return value if isinstance(value, tuple) else tensor(value)

    return op, [operand(value) for value in inputs], attrs


def case(op, *inputs, **attrs):
    return [step(op, *inputs, **attrs)]


def random(*shape, dtype=F32):
    """Depends only on the draws since the last case, so that a new case leaves the inputs of the others alone."""
    _draws.append((shape, np.dtype(dtype).name))
    return drawn(zlib.crc32(repr(_draws).encode()), shape, dtype).copy()


@cache
def drawn(seed, shape, dtype):
    """The same on every machine: this generator is frozen, and no function of the C library shapes it."""
    rng, kind = np.random.RandomState(seed), np.dtype(dtype).kind

    def bell():
        return 2 * (rng.random_sample(shape) + rng.random_sample(shape) + rng.random_sample(shape)) - 3

    if kind == "O":
        return np.array([b"", b"a", b"a\0", b"\xff\xc3\xa9"], object)[rng.randint(0, 4, shape, I32), ...]
    if kind in "iub":
        return np.asarray(rng.randint(-9 * (kind == "i"), 2 if kind == "b" else 10, shape, I32)).astype(dtype)
    return np.asarray(bell() + (1j * bell() if kind == "c" else 0)).astype(dtype)


def fractions(*shape):
    """Numbers between 0.1 and 0.9, where most functions are smooth."""
    return np.asarray(random(*shape) * F32(0.13) + F32(0.5))


def edges(dtype, op=None):
    kind = np.dtype(dtype).kind
    if kind in "iu":
        limits = np.iinfo(dtype)
        return np.array(
            [1, 2, 7, 100, limits.max, *([-1, -2, -7, limits.min] if kind == "i" else []), 0], dtype
        )
    if kind in "Obc":
        return random(9, dtype=dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = np.array([0, 0.1, 0.5, 1, 1.5, 2.5, 7, 30, float(limits.tiny) / 4, float(limits.max), INF])
    if op in DECLINE_SUBNORMALS:
        sizes = sizes[(sizes == 0) | (sizes > float(limits.tiny))]
    if op == "Erf" and dtype is F64:
        sizes = sizes[sizes < 1e100]  # Beyond, TensorFlow gives NaN for 1.
    return np.concatenate([sizes, -sizes, [NAN]]).astype(dtype)


class Differentiated(list):
    """A case whose gradient is compared too: that of the last step's floats, by the floats that are given."""


def differentiated(*steps):
    return Differentiated(steps)


def variables_as_arguments(steps):
    """The steps to differentiate, and the values of their variables.

    A variable is an argument of the differentiated function, so the steps that make it and first set it
    become NoOps, and its value stands for its handle.
    """
    setters = {}
    for index, (op, inputs, _) in enumerate(steps):
        if op == "AssignVariableOp":
            setters.setdefault(inputs[0], index)
    values = {handle: steps[index][1][1] for handle, index in setters.items()}
    dropped = {*setters.values(), *(index for index, _ in setters)}

    def operand(x):
        return [*map(operand, x)] if isinstance(x, list) else values.get(x, x) if isinstance(x, tuple) else x

    kept = [
        step("NoOp") if index in dropped else (op, operand(inputs), attrs)
        for index, (op, inputs, attrs) in enumerate(steps)
    ]
    return kept, list(values.values())


def function(dtypes, *steps, results=None):
    """For an attribute. Step 0 gives the arguments, and by default the last step gives the one result."""
    return {"arguments": dtypes, "steps": list(steps), "results": results or [(len(steps), 0)]}


def collect(cases):
    """Runs a generator of cases."""
    collected = []
    _draws.clear()
    with np.errstate(all="ignore"):
        for steps in cases():
            collected.append(steps)
            _draws.clear()
    return collected
