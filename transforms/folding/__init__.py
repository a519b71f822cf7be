"""Passes that work out before a run what a graph would compute."""
