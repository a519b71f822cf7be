"""`op`, under the name by which type checkers find the signatures in the generated `ops.pyi`."""

from tfg_dialect.transforms.rules.terms import op

__all__ = ["op"]
