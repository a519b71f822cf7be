"""TFG text."""
