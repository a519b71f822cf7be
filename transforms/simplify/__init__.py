"""Passes that replace ops with other ops that compute the same."""
