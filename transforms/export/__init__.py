"""Passes that change how a graph is written down."""
