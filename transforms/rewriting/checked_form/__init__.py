"""Builds the checked form, by running a graph on what is known of its values and writing down the rest."""
