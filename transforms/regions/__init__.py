"""Control flow as regions, and the passes that work on them."""
