"""Passes that run the passes of other families."""
