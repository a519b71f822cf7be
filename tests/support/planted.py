"""Turns an edit into a pass."""

from dataclasses import dataclass

import tfg_dialect as tfg
from tfg_dialect.rules import RulePass, rule


def planted(edit):
    @dataclass(frozen=True)
    class Planted(tfg.BodyPass):
        name = edit.__name__

        def run_on(self, body, effects):
            edit(body)

    return Planted()


def rewriting(pattern, replacement):
    """A pass of one rule."""
    return type("Rewriting", (RulePass,), {"name": "planted", "rules": (rule(pattern)(replacement),)})()
