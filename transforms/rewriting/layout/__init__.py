"""Runs ops on transposed tensors, with as few Transposes between them as a linear search finds."""
