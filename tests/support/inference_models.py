"""Saves small models with what an inference optimizer should remove: `tf-python inference_models.py FOLDER`.

Each is a folder with `model/`, `input.npz` and TensorFlow's answer `expected.npz`.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers as L

v1, generator = tf.compat.v1, np.random.default_rng(0)
SEQUENCE, IMAGE, VOLUME = (None, 10, 3), (None, 9, 9, 4), (None, 4, 5, 5, 2)


def floats(*shape):
    return generator.standard_normal(shape).astype("float32")


def normalized(shape, make, policy="float32"):
    keras.mixed_precision.set_global_policy(policy)
    stack = [make(), L.BatchNormalization(), L.ReLU(), L.Activation("linear", dtype="float32")]
    model = keras.Sequential([keras.Input(shape[1:]), *stack])
    keras.mixed_precision.set_global_policy("float32")
    for weight in model.weights:
        values = 0.3 * floats(*weight.shape)
        weight.assign(1 + np.abs(values) if weight.name in ("gamma", "moving_variance") else values)
    return shape, lambda x: model(x, training=False), model.weights


def fused_norm(convolve, channels, dtype=tf.float32):
    statistics = [floats(channels), floats(channels), floats(channels), 1 + np.abs(floats(channels))]

    def function(x):
        y = v1.nn.fused_batch_norm(convolve(tf.cast(x, dtype)), *statistics, is_training=False)[0]
        return tf.cast(y, tf.float32)

    return IMAGE, function, []


def layers_with_norms():
    filters, columns = 0.3 * floats(3, 3, 4, 5), 0.3 * floats(4, 6)

    def biased_row(x):
        row = tf.nn.bias_add(tf.nn.conv2d(x, filters, 1, "SAME"), columns[0, :5])
        return tf.reshape(row, [-1, 1, 81, 5])

    return {
        "conv1d": normalized(SEQUENCE, lambda: L.Conv1D(5, 3)),
        "causal_conv1d": normalized(SEQUENCE, lambda: L.Conv1D(5, 2, padding="causal", dilation_rate=2)),
        "depthwise_conv1d": normalized(SEQUENCE, lambda: L.DepthwiseConv1D(3, depth_multiplier=2)),
        "separable_conv1d": normalized(SEQUENCE, lambda: L.SeparableConv1D(5, 3)),
        "conv3d": normalized(VOLUME, lambda: L.Conv3D(3, 2)),
        "transposed_conv1d": normalized(SEQUENCE, lambda: L.Conv1DTranspose(5, 3, 2)),
        "transposed_conv2d": normalized((None, None, None, 4), lambda: L.Conv2DTranspose(5, 3, 2, "same")),
        "transposed_conv3d": normalized(VOLUME, lambda: L.Conv3DTranspose(3, 2, 2, use_bias=False)),
        "dilated_conv2d": normalized((None, None, None, 4), lambda: L.Conv2D(5, 3, dilation_rate=2)),
        "dilated_depthwise": normalized(IMAGE, lambda: L.DepthwiseConv2D(3, dilation_rate=2)),
        "dense_on_sequence": normalized(SEQUENCE, lambda: L.Dense(5)),
        "einsum": normalized(SEQUENCE, lambda: L.EinsumDense("abc,cde->abde", (10, 2, 5), bias_axes="de")),
        "float16_conv": normalized(IMAGE, lambda: L.Conv2D(5, 3), "mixed_float16"),
        "bfloat16_conv": normalized(IMAGE, lambda: L.Conv2D(5, 3), "mixed_bfloat16"),
        "float16_fused": fused_norm(
            lambda x: tf.nn.conv2d(x, filters.astype("float16"), 1, "SAME"), 5, tf.float16
        ),
        "atrous_fused": fused_norm(lambda x: tf.nn.atrous_conv2d(x, filters, 2, "SAME"), 5),
        "bias_before_view": fused_norm(biased_row, 5),
        "tensordot_fused": fused_norm(lambda x: tf.tensordot(x, columns, 1), 6),
    }


def dropouts():
    """TensorFlow leaves dropout out if it sees a rate of 0, so the rate is a variable here."""
    rate = tf.Variable(0.0)

    def rounded_down(x):
        keep = 1 - rate
        return x / keep * tf.floor(keep + tf.random.uniform(tf.shape(x), 0.0, 1.0))

    spellings = {
        "select": lambda x: tf.nn.dropout(x, rate),
        "noise_shape": lambda x: tf.nn.dropout(x, rate, noise_shape=[tf.shape(x)[0], 1, 3]),
        "stateless": lambda x: tf.nn.experimental.stateless_dropout(x, rate, [1, 2]),
        "keep_prob": lambda x: v1.nn.dropout(x, keep_prob=1 - rate),
        "floor": rounded_down,
        "cast": lambda x: x * (1 / (1 - rate)) * tf.cast(tf.random.uniform(tf.shape(x)) >= rate, x.dtype),
    }
    return {f"dropout_{k}": (SEQUENCE, lambda x, f=f: tf.tanh(f(x)), [rate]) for k, f in spellings.items()}


def patterns_of_litert():
    names = "gelu", "hard_silu", "hard_sigmoid", "leaky_relu", "relu6", "silu", "log_softmax"
    dense = keras.Sequential([keras.Input((3,)), *(L.Dense(4, name) for name in names)])
    filters = floats(3, 3, 4, 5)

    def quantized(x):
        fake = tf.quantization.fake_quant_with_min_max_args
        return fake(tf.nn.conv2d(fake(x), fake(filters, -4, 4, narrow_range=True), 1, "SAME"), -20, 20)

    return {"activations": ((None, 3), dense, dense.weights), "fake_quantized": (IMAGE, quantized, [])}


def write(folder, shape, function, weights):
    root = tf.Module()
    root.weights = [w if isinstance(w, tf.Variable) else w.value for w in weights]
    serve = tf.function(lambda x: {"y": function(x)}).get_concrete_function(tf.TensorSpec(shape, name="x"))
    tf.saved_model.save(root, str(folder / "model"), serve)
    x = floats(2, *(size or 7 for size in shape[1:]))
    np.savez(folder / "input.npz", x=x)
    np.savez(folder / "expected.npz", **serve(tf.constant(x)))


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    for name, model in {**layers_with_norms(), **dropouts(), **patterns_of_litert()}.items():
        write(Path(sys.argv[1], name), *model)
