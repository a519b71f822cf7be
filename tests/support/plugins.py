"""Plugins for tests, as source text."""

WRONG = """
from tfg_dialect.rules import RulePass, op, rule, x
@rule(op.Relu6(x), op.Softmax(x), op.Tanh(x))
def uncapped(x): return op.Relu(x)
class Wrong(RulePass):
    name, rules = "wrong", [uncapped]
"""
