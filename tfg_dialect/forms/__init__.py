"""Converts a module or a function between its forms."""
