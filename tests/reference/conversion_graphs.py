"""Writes graphs as Keras, tf.function and TF1 write them: `tf-python conversion_graphs.py FOLDER`.

Each NAME.pb takes the float32 tensor `x` and gives `y`. Its name starts with the kind of conversion that it is for.
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.ops import functional_ops

v1 = tf.compat.v1
GRAPHS = {}


def weights(*shape):
    return tf.constant(np.random.normal(0, 0.3, shape).astype("float32"))


def traced(name, shape, function):
    concrete = tf.function(lambda x: tf.identity(function(x), "y"), autograph=False).get_concrete_function(
        tf.TensorSpec(shape, name="x")
    )
    if concrete.variables:
        concrete = convert_variables_to_constants_v2(concrete, lower_control_flow=False)
    GRAPHS[name] = concrete.graph.as_graph_def(add_shapes=True)


def stacked(name, shape, *stack):
    model = keras.Sequential([keras.Input(shape[1:]), *stack])
    for weight in model.trainable_weights:
        weight.assign(weights(*weight.shape))
    traced(name, shape, lambda x: model(x, training=False))


def in_tf1(name, shape, function):
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        tf.identity(function(v1.placeholder(tf.float32, shape, "x")), "y")
    v1.enable_control_flow_v2()
    GRAPHS[name] = graph.as_graph_def(add_shapes=True)


def dilations():
    def biased(x):
        def convolve(x, *_):
            return tf.nn.bias_add(tf.nn.conv2d(x, weights(3, 3, 3, 4), 1, "VALID"), weights(4))

        return tf.nn.with_space_to_batch(x, [2, 2], "SAME", convolve, filter_shape=[3, 3])

    def normalized_depthwise(x):
        y = tf.nn.depthwise_conv2d(x, weights(3, 3, 3, 1), [1] * 4, "SAME", dilations=[2, 2])
        statistics = weights(3), weights(3), weights(3), 1 + tf.abs(weights(3))
        return v1.nn.fused_batch_norm(y, *statistics, is_training=False)[0]

    for size, kind in (11, "static"), (None, "dynamic"):
        image, series = [None, size, size, 3], [None, size, 3]
        stacked(f"dilated_same_{kind}", image, layers.Conv2D(4, (3, 2), padding="same", dilation_rate=(2, 3)))
        stacked(f"dilated_valid_{kind}", image, layers.Conv2D(4, 3, dilation_rate=2))
        stacked(f"dilated_causal_{kind}", series, layers.Conv1D(4, 2, padding="causal", dilation_rate=4))
        stacked(f"dilated_series_{kind}", series, layers.Conv1D(4, 3, padding="same", dilation_rate=2))
        stacked(f"dilated_depthwise_{kind}", image, layers.DepthwiseConv2D(3, 1, "same", dilation_rate=2))
        stacked(f"dilated_separable_{kind}", image, layers.SeparableConv2D(4, 3, dilation_rate=2))
        in_tf1(
            f"dilated_atrous_{kind}", image, lambda x: tf.nn.atrous_conv2d(x, weights(3, 3, 3, 4), 3, "SAME")
        )
        in_tf1(f"dilated_biased_{kind}", image, biased)
    in_tf1("dilated_deeplab", [None, 9, 9, 3], normalized_depthwise)
    stacked("dilated_volume", [None, 6, 6, 6, 2], layers.Conv3D(2, 2, dilation_rate=2))


def groups():
    stacked("grouped_same", [None, 8, 8, 4], layers.Conv2D(4, 3, padding="same", groups=4))
    stacked("grouped_multiplied", [None, 8, 8, 4], layers.Conv2D(8, 3, strides=2, groups=4))
    stacked("grouped_series", [None, 8, 4], layers.Conv1D(4, 3, groups=4))
    stacked("grouped_series_strided", [None, 8, 4], layers.Conv1D(4, 3, strides=2, groups=4))
    stacked("grouped_dilated", [None, 8, 8, 4], layers.Conv2D(4, 3, dilation_rate=2, groups=4))


def two_groups():
    def scaled(x):
        return tf.nn.conv2d(x, weights(3, 3, 2, 6), 1, "SAME") * weights(6) + weights(6)

    stacked("halved_layer", [None, 8, 8, 4], layers.Conv2D(6, 3, groups=2))
    stacked("halved_series", [None, 8, 4], layers.Conv1D(6, 3, groups=2))
    in_tf1("halved_scaled", [None, 8, 8, 4], scaled)


def loops():
    series = [None, 5, 3]

    def dynamic_rnn(x):
        steps, kernel = tf.transpose(x, [1, 0, 2]), weights(3, 3)
        inputs = tf.TensorArray(tf.float32, tf.shape(steps)[0]).unstack(steps)

        def step(time, state, outputs):
            state = tf.tanh(inputs.read(time) + state @ kernel)
            return time + 1, state, outputs.write(time, state)

        start = 0, tf.zeros_like(steps[0]), tf.TensorArray(tf.float32, 5)
        return tf.while_loop(lambda time, *_: time < tf.shape(steps)[0], step, start)[2].stack()

    def nested(x):
        def outer(i, x):
            return i + 1, tf.while_loop(lambda j, _: j <= i, lambda j, x: (j + 1, tf.sin(x) + 1), (0, x))[1]

        return tf.while_loop(lambda i, _: i < 3, outer, (0, x))[1]

    def growing(x):
        start = 0, tf.TensorArray(tf.float32, 0, dynamic_size=True)
        step = lambda i, items: (i + 1, items.write(i, x * tf.cast(i, tf.float32)))  # noqa: E731
        return tf.while_loop(lambda i, _: i < 3, step, start)[1].concat()

    def counted(x):
        step = tf.function(lambda i, x: x * 0.5 + tf.cast(i, tf.float32))
        body = step.get_concrete_function(tf.TensorSpec([], tf.int32), tf.TensorSpec(None))
        return functional_ops.For(7, 0, -2, [x], body)[0]

    def serial(x):
        """Only `parallel_iterations` puts each read before the next write."""
        total = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="total")

        def read():
            return tf.raw_ops.ReadVariableOp(resource=total, dtype=tf.float32)

        def step(i, y):
            with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=total, value=read() * 2)]):
                return i + 1, y + read()

        with tf.control_dependencies([tf.raw_ops.AssignVariableOp(resource=total, value=1.0)]):
            start = tf.identity(0), tf.identity(x)
            return tf.while_loop(lambda i, _: i < 4, step, start, parallel_iterations=1)[1]

    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.sin(y) * x), (0, x))[1]
        return tape.gradient(y, x)

    stacked("loop_lstm", series, layers.LSTM(4))
    stacked(
        "loop_lstms", series, layers.LSTM(4, return_sequences=True), layers.SimpleRNN(2, go_backwards=True)
    )
    stacked("loop_bigru", series, layers.Bidirectional(layers.GRU(4, return_sequences=True)))
    stacked("loop_masked", series, layers.Masking(), layers.LSTM(4, return_sequences=True))
    stacked("loop_convolutional", [None, 3, 4, 4, 2], layers.ConvLSTM2D(2, 2))
    traced("loop_map", [4, 3], lambda x: tf.map_fn(tf.nn.softmax, x))
    traced("loop_scan", [4, 3], lambda x: tf.scan(lambda total, row: total * 0.5 + row, x))
    traced("loop_nested", [2], nested)
    traced("loop_growing", [2, 3], growing)
    in_tf1("loop_tf1_serial", [2], serial)
    traced("loop_for", [2], counted)
    traced("loop_gradient", [2], gradient)
    in_tf1("loop_tf1_rnn", series, dynamic_rnn)
    in_tf1("loop_tf1_map", [4, 3], lambda x: tf.map_fn(tf.nn.softmax, x))
    in_tf1("loop_tf1_nested", [2], nested)


def halves():
    for policy in "mixed_float16", "mixed_bfloat16", "float16":
        keras.config.set_dtype_policy(policy)
        to_float = layers.Activation("linear", dtype="float32")
        stack = layers.Conv2D(4, 3), layers.BatchNormalization(), layers.Flatten(), layers.Dense(3, "gelu")
        stacked(f"half_cnn_{policy}", [None, 5, 5, 2], *stack, to_float)
        stacked(f"half_lstm_{policy}", [None, 4, 3], layers.LSTM(4), layers.LayerNormalization(), to_float)
    keras.config.set_dtype_policy("float32")


def batches():
    def attention(x):
        rows = tf.reshape(x, [-1, 8]) @ weights(8, 8)
        heads = tf.transpose(tf.reshape(rows, [x.shape[0], 4, 2, 4]), [0, 2, 1, 3])
        mixed = tf.nn.softmax(tf.matmul(heads, heads, transpose_b=True)) @ heads
        return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [x.shape[0] * 4, 8]) @ weights(8, 2)

    def squeeze_and_excite(x):
        scale = tf.sigmoid(tf.reshape(tf.reduce_mean(x, [1, 2]), [x.shape[0], 1, 1, 2]))
        return tf.reshape(x * scale, [x.shape[0], -1]) @ weights(32, 3)

    for size in 1, 4:
        image = [size, 4, 4, 2]
        stacked(f"batch_flatten_{size}", image, layers.Conv2D(3, 3), layers.Flatten(), layers.Dense(2))
        stacked(f"batch_reshape_{size}", image, layers.Reshape((16, 2)), layers.Dense(2))
        stacked(f"batch_upsampling_{size}", image, layers.Conv2DTranspose(2, 3, 2), layers.UpSampling2D())
        stacked(f"batch_groups_{size}", image, layers.GroupNormalization(2))
        stacked(f"batch_lstm_{size}", [size, 4, 3], layers.LSTM(4, return_sequences=True), layers.Flatten())
        in_tf1(f"batch_attention_{size}", [size, 4, 8], attention)
        in_tf1(f"batch_excite_{size}", image, squeeze_and_excite)
        in_tf1(f"batch_tensordot_{size}", [size, 4, 8], lambda x: tf.tensordot(x, weights(8, 3), 1))


def fake_quantization():
    def quantized(x):
        kernel = tf.quantization.fake_quant_with_min_max_vars_per_channel(
            weights(3, 2), [-2.0] * 2, [2.0] * 2
        )
        x = tf.quantization.fake_quant_with_min_max_vars(x, -4.0, 4.0) @ kernel
        x = tf.quantization.quantize_and_dequantize_v2(x, -4.0, 4.0, range_given=True)
        return tf.quantization.fake_quant_with_min_max_args(x, -4, 4)

    traced("quantized_dense", [None, 3], quantized)


def compression():
    def products(x):
        rows = tf.gather(weights(64, 32), tf.argmax(x, -1))
        rows = tf.matmul(rows, weights(48, 32), transpose_b=True)
        return tf.einsum("ab,hbd->ahd", rows, weights(4, 48, 8))

    stack = layers.Conv2D(64, 3), layers.DepthwiseConv2D(3, depth_multiplier=2), layers.Conv2DTranspose(4, 2)
    stacked("weights_cnn", [None, 6, 6, 3], *stack)
    stacked("weights_series", [None, 6, 16], layers.Conv1D(32, 3), layers.LSTM(16), layers.Dense(64))
    traced("weights_products", [None, 64], products)


if __name__ == "__main__":
    keras.utils.set_random_seed(0)
    for build in dilations, groups, two_groups, loops, halves, batches, fake_quantization, compression:
        build()
    for name, graph in GRAPHS.items():
        Path(sys.argv[1], f"{name}.pb").write_bytes(graph.SerializeToString())
