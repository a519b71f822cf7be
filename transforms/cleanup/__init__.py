"""Passes that remove, merge or sort nodes."""
