"""Passes that remove, merge or sort nodes, whatever those compute."""
