"""Passes that write a convolution in another way."""
