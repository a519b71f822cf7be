"""Passes that change the types and the precision of numbers. They change results on purpose."""
