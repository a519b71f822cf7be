"""Decides with z3 whether two small graphs compute the same, for all inputs."""
