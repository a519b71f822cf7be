"""Passes that convert or optimize control flow."""
