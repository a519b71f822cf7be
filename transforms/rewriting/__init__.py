"""Rewrites that passes share. Nothing here is a pass."""
