"""Expressions of ops. In a pattern their leaves are variables; in a replacement, values and numbers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

__all__ = ["Op", "Term", "Variable", "const", "leaves_of", "op", "var"]


@dataclass(frozen=True)
class Variable:
    name: str
    is_constant: bool = False

    def __repr__(self) -> str:
        return self.name


def var(name: str) -> Variable:
    """Matches any value, or any value of an attribute. Used twice, it must match the same twice."""
    return Variable(name)


def const(name: str) -> Variable:
    """Matches a constant, and gives its elements as an array."""
    return Variable(name, is_constant=True)


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """One output of a node. A number among the operands stands for a constant with that value throughout."""

    op_types: tuple[str, ...]
    operands: tuple[Any, ...]
    attrs: Mapping[str, Any]
    output: tuple[str, int] | None = None
    label: str = ""
    is_exclusive: bool = False

    def result(self, name: str, position: int = 0) -> Term:
        """A named output, in place of the first."""
        return replace(self, output=(name, position))

    def named(self, label: str) -> Term:
        """In a pattern, gives the node itself to the rule's parameter `label`."""
        return replace(self, label=label)

    def exclusive(self) -> Term:
        """In a pattern, matches only a node that has no other user, so that it goes with the rewrite."""
        return replace(self, is_exclusive=True)

    def __repr__(self) -> str:
        return f"{'|'.join(self.op_types)}({', '.join(map(repr, self.operands))})"


def leaves_of(expression: Any) -> Iterator[Any]:
    """What an expression has at its ends, through ops and lists."""
    if isinstance(expression, Term | list | tuple):
        for operand in expression.operands if isinstance(expression, Term) else expression:
            yield from leaves_of(operand)
    else:
        yield expression


@dataclass(frozen=True)
class Op:
    op_types: tuple[str, ...]

    def __call__(self, *operands: Any, **attrs: Any) -> Term:
        return Term(self.op_types, operands, attrs)

    def __or__(self, other: Op) -> Op:
        return Op(self.op_types + other.op_types)


class _Ops:
    """`op.Neg(x)`, `op["Addons>Gelu"](x)`, and in a pattern `(op.Add | op.AddV2)(x, y)`."""

    def __getitem__(self, op_type: str) -> Op:
        return Op((op_type,))

    def __getattr__(self, op_type: str) -> Op:
        if op_type.startswith("__"):
            raise AttributeError(op_type)
        return self[op_type]


op = _Ops()
