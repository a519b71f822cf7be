"""Passes that inline, specialize or remove functions."""
