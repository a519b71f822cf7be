"""The parts of the passes that change precision."""
