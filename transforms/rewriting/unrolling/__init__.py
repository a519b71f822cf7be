"""The parts of `tfg-unroll-loops`."""
