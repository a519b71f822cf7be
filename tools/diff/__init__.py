"""Finds and words the differences between two modules."""
