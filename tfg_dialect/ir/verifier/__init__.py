"""Checks that a module is well formed, and that its nodes fit their signatures."""
