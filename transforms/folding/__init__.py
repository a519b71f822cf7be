"""Passes that compute constants and shapes ahead of time."""
