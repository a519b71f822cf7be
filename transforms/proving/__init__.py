"""Judges a rule by itself, on small graphs that are built from its patterns."""
