"""Passes that change a graph's inputs, or prepare it for ahead-of-time compilation."""
