"""The IR: types, attributes, ops, signatures, the facts of ops, and the verifier."""
