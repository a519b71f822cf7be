"""Builds ops with regions, and moves values into and out of loops."""
