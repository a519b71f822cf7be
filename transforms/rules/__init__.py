"""Declarative rewrites: a pattern of ops, and a function that gives what replaces it."""

from xdsl.ir import SSAValue as Value

from tfg_dialect.transforms.rules.matching import Match
from tfg_dialect.transforms.rules.rule import Rule, RulePass, rule
from tfg_dialect.transforms.rules.terms import Term, const, op, var

x, y, z = var("x"), var("y"), var("z")

__all__ = ["Match", "Rule", "RulePass", "Term", "Value", "const", "op", "rule", "var", "x", "y", "z"]
