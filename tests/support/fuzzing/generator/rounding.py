"""Steps whose results may round differently after a pass. They are fetched at once, and compared within a tolerance.

All their numbers are positive, so that nothing cancels and the relative error stays small.
"""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function

from .scope import Unfit, add_node

ROUNDED_SCOPE = "rounded"


def _positive(scope, shape, exponent=0):
    elements = [scope.rng.uniform(0.5, 2) * 10.0**exponent for _ in range(int(np.prod(shape)))]
    return np.array(elements, np.float32).reshape(shape)


def _layer(scope, x, is_image, weight_exponent=0, scale_exponent=0):
    rng = scope.rng
    if is_image:
        name = rng.choice(["Conv2D", "DepthwiseConv2dNative"])
        weights = _positive(scope, (2, 1, 2, 2 if name == "Conv2D" else 1), weight_exponent)
        y = add_node(name, x, weights, strides=[1] * 4, padding=rng.choice(["SAME", "VALID"]))
    else:
        y = add_node("MatMul", x, _positive(scope, (2, 2), weight_exponent), transpose_b=scope.chance(0.3))
    if scale_exponent:
        y = add_node("Mul", y, _positive(scope, (2,), scale_exponent))
    for name in rng.choices(["BiasAdd", "BiasAdd", "Mul", "AddV2", "RealDiv", "norm"], k=rng.randint(0, 2)):
        if name != "norm":
            shape = (2,) if name == "BiasAdd" else rng.choice([(2,), (), (1, 2), (2, 1)])
            y = add_node(name, y, _positive(scope, shape))
        elif is_image:
            scale, offset, mean, variance = (_positive(scope, (2,)) for _ in range(4))
            y = add_node("FusedBatchNormV3", y, scale, offset, -mean, variance, is_training=False)[0]
    return add_node(rng.choice(["Relu", "Relu6", "Elu", "LeakyRelu", "Identity", "Softsign"]), y)


def _input(scope, is_image, exponent=0):
    if not scope.program.can_fetch(scope):
        raise Unfit
    array = _positive(scope, (1, 3, 2, 2) if is_image else (2, 2), exponent)
    return scope.program.placeholder([array, array * 1.5], (None, *array.shape[1:])).tensor


def layer(scope):
    exponents = [0, 0, 0]
    while scope.chance(0.4):  # Factors far from 1, whose partial products are in range.
        first, second, third = (scope.rng.choice([-30, -25, 0, 25, 30]) for _ in range(3))
        if abs(first + second) <= 30 and abs(first + second + third) <= 30:
            exponents = [first, second, third]
    is_image = scope.chance(0.4)
    x = _input(scope, is_image, exponents[0])
    with tf.name_scope(ROUNDED_SCOPE):
        scope.program.fetch(_layer(scope, x, is_image, *exponents[1:]), "rounded")
    return []


def compiled(scope):
    x = _input(scope, is_image=False)

    @tf.function(jit_compile=True, autograph=False)
    def compute(tensor):
        with tf.name_scope(ROUNDED_SCOPE):
            return _layer(scope, tensor, is_image=False)

    scope.program.fetch(compute(x), "rounded")
    return []


def symbolic_gradient(scope):
    x = _input(scope, is_image=False)
    names = scope.rng.choices(["Square", "Sqrt", "Identity", "Mul", "Add"], k=3)

    @function.Defun(tf.float32, noinline=scope.chance(0.2))
    def compute(tensor):
        y = tensor
        for name in names:
            y = add_node(name, *([y, tensor] if name in ("Mul", "Add") else [y]))
        return y

    scope.program.fetch(tf.compat.v1.gradients(compute(x), x)[0], "rounded")
    return []
