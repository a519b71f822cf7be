"""Load, run passes, save. This stands above every layer, and serves the commands and Python users alike."""
