"""Index arithmetic that kernels and shape rules share."""
