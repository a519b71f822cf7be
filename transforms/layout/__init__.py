"""Passes that change the layout of images."""
