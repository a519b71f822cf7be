"""Recognizes the formulas that layers and activations are spelled out as."""
