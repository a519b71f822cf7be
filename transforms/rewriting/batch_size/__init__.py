"""The parts of `tfg-set-batch-size`."""
