"""Finds the values of a model's variables, and puts them in the place of the handles."""
