"""Exports the IR as GraphDefs and FunctionDefs."""
