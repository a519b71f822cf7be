"""Passes that tidy a graph without evaluating any of it."""
