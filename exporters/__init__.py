"""The IR, into TensorFlow's files and messages."""
