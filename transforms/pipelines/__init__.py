"""Passes that freeze or optimize a whole model, by running the passes of other families."""
