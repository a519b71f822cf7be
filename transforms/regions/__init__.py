"""Passes that convert control flow, and move nodes into and out of it."""
