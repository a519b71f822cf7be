"""Passes that change the precision of numbers. They change results on purpose."""
