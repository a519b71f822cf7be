"""What shape rules are written with."""
