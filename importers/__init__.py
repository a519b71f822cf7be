"""Imports TensorFlow's files and messages into the IR."""
