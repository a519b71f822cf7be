"""What each op means: one file to a family, and one record to an op. See docs/adding-an-op.md."""
