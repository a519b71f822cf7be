"""Declarative rewrites; see docs/rules.md. Any TensorFlow op can be imported from here by its name."""

from tfg_dialect.errors import did_you_mean
from tfg_dialect.ir.signatures import tensorflow_op_def, tensorflow_op_names
from tfg_dialect.transforms.rules import (
    FLOATS,
    INTEGERS,
    Match,
    Op,
    Rule,
    RulePass,
    Term,
    Value,
    any_op,
    const,
    like,
    many,
    op,
    rule,
    var,
    x,
    y,
    z,
)
from tfg_dialect.transforms.rules.fusing.fusion import fusion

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
    "fusion",
    "like",
    "many",
    "op",
    "rule",
    "var",
    "x",
    "y",
    "z",
]


def __getattr__(name: str) -> Op:
    if tensorflow_op_def(name) is None:
        raise AttributeError(f"TensorFlow has no op '{name}'{did_you_mean(name, tensorflow_op_names())}")
    return op[name]
