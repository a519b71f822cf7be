"""Reads Einsum's equation."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters

from tfg_dialect.semantics.errors import require

__all__ = ["einsum_labels"]


def einsum_labels(equation: str, ranks: Sequence[int]) -> tuple[list[str], str, str]:
    """A letter for each axis of the operands and of the result, and the letters that stand for `...`."""
    left, arrow, result = equation.partition("->")
    terms = left.split(",")
    require(arrow and len(terms) == len(ranks) <= 2, f"{equation!r} does not fit {len(ranks)} operands")
    unnamed = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    batch = "".join(letter for letter in ascii_letters if letter not in equation)[: max(0, *unnamed)]
    operands = [term.replace("...", batch[len(batch) - n :]) for term, n in zip(terms, unnamed, strict=True)]
    require(list(map(len, operands)) == list(ranks), f"{equation!r} does not fit ranks {list(ranks)}")
    require(not batch or "..." in result, f"the result of {equation!r} lacks an ellipsis")
    result = result.replace("...", batch)
    require(set(result) <= set("".join(operands)), f"the result of {equation!r} has an unknown label")
    return operands, result, batch
