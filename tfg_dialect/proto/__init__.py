"""TensorFlow's protobuf messages, and attributes to and from them."""
