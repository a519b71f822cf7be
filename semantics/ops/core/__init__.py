"""The table of op records, and the ways to run their parts."""
