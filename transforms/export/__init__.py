"""Passes that change how a graph is written down, or fit it to a runtime."""
