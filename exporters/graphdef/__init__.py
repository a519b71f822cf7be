"""The IR, into GraphDefs and FunctionDefs."""
