"""Exports the IR to TensorFlow's files and messages, to ONNX, and to pictures."""
