"""Builds small graphs that match a pattern."""
