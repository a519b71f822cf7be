"""Passes over functions and their calls."""
