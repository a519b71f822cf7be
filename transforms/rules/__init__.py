"""Declarative rewrites: a pattern of ops, and a function that gives what replaces it."""

from tfg_dialect.transforms.rules.claims import FLOATS, INTEGERS
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.ops import op
from tfg_dialect.transforms.rules.rule import Rule, RulePass, rule
from tfg_dialect.transforms.rules.terms import Op, Term, any_op, const, like, many, var
from tfg_dialect.transforms.rules.values import Value

x, y, z = var("x"), var("y"), var("z")

__all__ = [
    "FLOATS",
    "INTEGERS",
    "Match",
    "Op",
    "Rule",
    "RulePass",
    "Term",
    "Value",
    "any_op",
    "const",
    "like",
    "many",
    "op",
    "rule",
    "var",
    "x",
    "y",
    "z",
]
