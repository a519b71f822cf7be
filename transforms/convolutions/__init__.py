"""Passes that rewrite convolutions for runtimes and converters."""
