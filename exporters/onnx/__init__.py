"""The checked form, into an ONNX model."""
