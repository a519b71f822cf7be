"""The IR, into MetaGraphs and SavedModel folders."""
