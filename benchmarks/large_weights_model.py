"""Writes a SavedModel of square layers. Run it in TensorFlow's Python, with a folder, a count and a width."""

import sys

import tensorflow as tf

folder, count, width = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
model = tf.Module()
model.weights = [tf.Variable(tf.random.uniform([width, width], seed=layer)) for layer in range(count)]


@tf.function(input_signature=[tf.TensorSpec([1, width])])
def serve(x: tf.Tensor) -> tf.Tensor:
    for weight in model.weights:
        x = tf.tanh(x @ weight)
    return x


tf.saved_model.save(model, folder, signatures=serve)
