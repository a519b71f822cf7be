"""Small graphs on which a careless rewrite changes the result, each with the right value and such a rewrite."""

from support.pitfalls import buffers, effects, runtimes, shapes, tokens  # noqa: F401
from support.pitfalls.case import PITFALLS

__all__ = ["PITFALLS"]
