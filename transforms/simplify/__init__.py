"""Passes that make a graph smaller with local rewrites."""
