"""The passes that take a graph out of TensorFlow, towards another compiler."""
