"""Passes that change the order of the axes of tensors."""
