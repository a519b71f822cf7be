"""Edits a graph, a function or a region so that names, edges and colocation stay right."""
