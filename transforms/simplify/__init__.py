"""Passes that replace ops with equivalent ops."""
