"""What the SMT meanings of ops are written with. Nothing here imports z3 before it is needed."""
