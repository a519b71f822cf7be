"""Exports the IR as MetaGraphs and SavedModel folders."""
