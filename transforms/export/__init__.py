"""Passes that change how a graph is written down: its attributes, names, devices and form."""
