"""Turns the nodes of the checked form into StableHLO."""
