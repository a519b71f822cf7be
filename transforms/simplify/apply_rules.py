from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import LOG
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.registry import PLUGINS
from tfg_dialect.transforms.rules import Rule, RulePass
from tfg_dialect.transforms.rules.finding import named_rules, pick_rules, rules_in

__all__ = ["ApplyRules"]


@dataclass(frozen=True)
class ApplyRules(RulePass):
    """Applies the rewrite rules in the files that `--load` names.

    Use it to try a file of rules without writing a pass for them.
    """

    name = "tfg-apply-rules"
    forms = Form.REGIONS

    names: tuple[str, ...] = field(
        default=(), metadata={"help": "Apply only the rules with these names. By default, all are applied."}
    )

    def active_rules(self) -> Sequence[Rule]:
        rules = named_rules(rule for plugin in PLUGINS.values() for rule in rules_in(plugin))
        return [*pick_rules(rules, self.names).values()]

    def run(self, module: ModuleOp) -> bool:
        if not self.active_rules():
            LOG.warning("%s: no rules are loaded; give their file with --load", self.name)
        return super().run(module)
