"""The part of a program that is being built: the graph, a function, a branch or a loop's body.

Each value has an example, which TensorFlow computes eagerly as the node is added. So the generator needs no shape
rules and no list of kernels: it tries an op, and gives up the step if TensorFlow refuses.

Results are determined because all side effects of a scope form one chain, whose end is `last`.
"""

import random
import zlib
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context

COMMON_TYPES = [tf.float32] * 6 + [tf.int32] * 3 + [tf.float64, tf.int64]
ODD_TYPES = [tf.half, tf.bfloat16, tf.int8, tf.int16, tf.uint8, tf.uint16, tf.uint32, tf.uint64]
ODD_TYPES += [tf.complex64, tf.complex128, tf.bool, tf.string]
SHAPES = [(), (1,), (3,), (6,), (1, 1), (1, 3), (2, 1), (2, 2), (2, 3), (2, 3), (3, 2), (2, 1, 3), (2, 3, 2)]
EMPTY_SHAPES = [(0,), (0, 3), (2, 0), (0, 2, 3), (2, 0, 3)]


class Unfit(Exception):
    """The step cannot be made from the values at hand. It has left only unused nodes."""


class Broken(Exception):
    """A step failed in a way that may have left the graph half built."""


@dataclass(eq=False)
class Value:
    tensor: tf.Tensor
    example: tf.Tensor  # It has the type and the shape of every run, but maybe other elements.
    key: str = ""

    @property
    def dtype(self):
        return self.example.dtype

    @property
    def shape(self):
        return tuple(self.example.shape)

    @property
    def size(self):
        return int(np.prod(self.shape))

    def carried_by(self, tensor):
        return Value(tensor, self.example, self.key)


def eager(array):
    with context.eager_mode():
        return tf.constant(array)


def ints(values, dtype=np.int32):
    return np.array(values, dtype)


def random_array(rng, dtype, shape):
    if dtype == tf.string:
        choices = [b"", b"a", b"07", b"1.5", b"b c"]
    elif dtype == tf.bool:
        choices = [False, True]
    elif dtype.is_integer:
        choices = [0, 1, 2, 3, 7] + ([] if dtype.is_unsigned else [-1, -4])
        choices += [dtype.min, dtype.max] * (rng.random() < 0.2)
    else:
        choices = [-1.5, -0.0, 0.0, 0.1, 0.5, 1.0, 2.0, 3.3]
        choices += [np.nan, np.inf, -np.inf, 300.7] * (rng.random() < 0.1)
        choices += [1j, 0.5 - 2j] * dtype.is_complex
    elements = rng.choices(choices, k=int(np.prod(shape)))
    return np.array(elements, dtype.as_numpy_dtype).reshape(shape)


def add_node(op_type, *inputs, **attrs):
    """The op's outputs, with no example and none of the shortcuts that TensorFlow's own wrappers take."""
    return getattr(tf.raw_ops, op_type).__wrapped__(*inputs, **attrs)  # `raw_ops` itself takes only keywords.


def _unwrapped(inputs, part):
    if isinstance(inputs, list | tuple):
        return [_unwrapped(item, part) for item in inputs]
    return getattr(inputs, part) if isinstance(inputs, Value) else tf.constant(inputs)


class Scope:
    def __init__(self, program, path, values=(), depth=0, in_function=False):
        self.program, self.path, self.depth, self.in_function = program, path, depth, in_function
        self.rng = random.Random(f"{program.seed}/{path}")
        self.values = list(values)
        self.own = []  # The values that were made here. Only these may be waited for.
        self.last = None

    def child(self, label, values=(), *, is_function):
        path = f"{self.step_path}.{label}"
        return Scope(
            self.program, path, [*self.values, *values], self.depth + 1, self.in_function or is_function
        )

    def chance(self, probability):
        return self.rng.random() < probability

    def grow(self, count):
        """Each step has random numbers of its own, so that leaving one out changes the others little."""
        outer_rng = self.rng
        for index in range(count):
            self.step_path = path = f"{self.path}/{index}"
            if path not in self.program.skipped:
                self.rng = random.Random(f"{self.program.seed}/{path}")
                self._take(self.program.choose_step(self), path)
        self.rng = outer_rng

    def _take(self, step, path):
        self.program.steps[path] = step.__name__
        try:
            results = step(self)
        except Unfit:
            return
        except Broken:
            raise
        except Exception as error:
            raise Broken(path) from error
        for index, value in enumerate(results):
            self.own.append(Value(value.tensor, value.example, f"{path}:{index}"))
            self.values.append(self.own[-1])

    def op(self, op_type, *inputs, **attrs):
        """Adds a pure node. An input is a value, an array or a list of those."""
        try:
            with context.eager_mode():
                examples = add_node(op_type, *_unwrapped(inputs, "example"), **attrs)
            tensors = add_node(op_type, *_unwrapped(inputs, "tensor"), **attrs)
        except (tf.errors.OpError, TypeError, ValueError) as error:
            raise Unfit from error
        if tf.is_tensor(tensors):
            return Value(tensors, examples)
        return [Value(*pair) for pair in zip(tensors, examples, strict=True)]

    def array(self, dtype, shape):
        return random_array(self.rng, dtype, shape)

    def constant(self, array):
        return Value(tf.constant(array), eager(array))

    def any_dtype(self):
        return self.rng.choice(ODD_TYPES if self.chance(0.4) else COMMON_TYPES)

    def any_shape(self):
        return self.rng.choice(EMPTY_SHAPES if self.chance(0.12) else SHAPES)

    def choose(self, values):
        """The latest value, or one that mostly stays the choice when others are left out."""
        salt, latest = self.rng.random(), self.chance(0.5)
        if not values:
            raise Unfit
        return (
            values[-1] if latest else max(values, key=lambda v: zlib.crc32(f"{v.key}{salt}{v.key}".encode()))
        )

    def pick(self, fits=lambda value: True):
        if self.chance(0.12) and fits(
            value := self.constant(self.array(self.program.dtype, self.program.shape))
        ):
            return value
        return self.choose([value for value in self.values if fits(value)])

    def like(self, model):
        """Some value of the model's type and shape."""
        found = [v for v in self.values if (v.dtype, v.shape) == (model.dtype, model.shape)]
        if found and self.chance(0.8):
            return self.choose(found)
        return self.constant(self.array(model.dtype, model.shape))

    def result_like(self, model):
        """The same, but it depends on what this scope made, if it can."""
        value = self.like(model)
        try:
            made = self.choose(self.own)
            if made.dtype != model.dtype:
                made = self.op("Cast", made, DstT=model.dtype)
            if made.shape == model.shape:
                return made
            return self.op("AddV2", value, self.op("Sum", made, ints(range(len(made.shape)))))
        except Unfit:
            return value

    def measured(self, tensor):
        """A number that depends on the shape of a tensor which has no example, since its shape may vary."""
        if self.program.can_fetch(self):
            self.program.fetch(add_node(self.rng.choice(["Identity", "Shape", "Shape", "ZerosLike"]), tensor))
        how = self.rng.choice(["Size", "Rank", "Shape"])
        number = add_node(how, tensor)
        return Value(add_node("Sum", number, [0]) if how == "Shape" else number, eager(ints(1)))

    def after(self, op, tensor):
        with tf.control_dependencies([op] if op is not None else []):
            return add_node("Identity", tensor)

    def in_order(self, build, carrier=None):
        """`build(carrier)` adds a node that waits for the last effect, by a control edge or through `carrier`."""
        if carrier is not None and self.last is not None and self.chance(0.35):
            return build(self.after(self.last, carrier))
        waits = [] if self.last is None else [self.last]
        if waits and self.chance(0.3):
            waits = [tf.group(*waits, *self.some_ops())]
        with tf.control_dependencies(waits):
            return build(carrier)

    def effect(self, build, carrier=None):
        """The same, and the node becomes the last effect."""
        result = self.in_order(build, carrier)
        self.last = result if isinstance(result, tf.Operation) else result.op
        return result

    def some_ops(self):
        return [
            value.tensor.op for value in self.rng.sample(self.own, min(len(self.own), self.rng.randrange(3)))
        ]
