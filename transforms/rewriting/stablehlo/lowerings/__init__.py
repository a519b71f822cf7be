"""The lowering of each op, with one file to a family of ops."""
