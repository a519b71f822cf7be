"""Shrinks a graph while it keeps failing."""
