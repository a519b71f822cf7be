"""The parts of the check that `checker.py` puts together."""
