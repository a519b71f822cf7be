"""Replaces nodes whose results are known with constants."""
