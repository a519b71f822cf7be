"""Finds the conditionals and loops of TensorFlow 1, and converts them."""
