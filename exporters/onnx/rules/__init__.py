"""The rules that build each op from ONNX's, one file to a family."""
