"""For a family of lowerings, the elements of its results in which XLA may differ from the kernel."""
