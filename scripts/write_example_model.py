"""Writes examples/model, a SavedModel of one dense layer. Needs TensorFlow."""

import shutil
from pathlib import Path

import tensorflow.compat.v1 as tf

folder = Path(__file__).resolve().parents[1] / "examples" / "model"
shutil.rmtree(folder, ignore_errors=True)
with tf.Session(graph=tf.Graph()) as session:
    x = tf.placeholder(tf.float32, [None, 2], "x")
    weights, scale = tf.Variable([[0.5], [-2.0]], name="w"), tf.Variable([2.0], name="scale")
    y = tf.nn.relu(tf.matmul(x, weights) * scale + 1, "y")
    session.run(tf.global_variables_initializer())
    tf.saved_model.simple_save(session, str(folder), {"features": x}, {"score": y})
