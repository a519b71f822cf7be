"""What kernels are written with."""
