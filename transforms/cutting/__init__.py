"""Passes that cut a graph at its feeds, and prepare it for ahead-of-time compilation."""
