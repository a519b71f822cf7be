"""What surrounds a graph: its interface, a SavedModel's other parts, and checkpoints."""
