"""Passes that turn a model's variables and inputs into constants."""
