"""What the ONNX rules and the StableHLO lowerings share."""
