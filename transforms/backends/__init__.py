"""Passes that prepare a graph for another compiler, or lower it."""
