"""Converts the checked form to an ONNX model."""
