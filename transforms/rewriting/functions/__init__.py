"""Inlining, copying and differentiating functions, and changing their parameters."""
