"""Running graphs in NumPy."""
