"""Ways to look at a module: pictures, and the difference from another."""
