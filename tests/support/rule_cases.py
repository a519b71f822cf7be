"""The lit cases that are labelled for a rule, as in `// involution fires: two negations cancel.`"""

import re
import shlex
from dataclasses import dataclass

from support.commands import ROOT

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.semantics.running.random_inputs import random_inputs

LABEL = re.compile(r"^// (\w+) (fires|declines): ", re.MULTILINE)
CHANGE_ROUNDING = ("fast-math", "tfg-fold-weights", "tfg-grouped-to-depthwise", "tfg-remapper")


@dataclass(frozen=True)
class RuleCase:
    rule: str
    outcome: str
    passes: str
    text: str

    def __str__(self):
        return f"{self.rule}-{self.outcome}"

    @property
    def tolerance(self):
        """0 asks for the same bits, and None for the usual tolerance of the type."""
        return None if any(word in self.passes for word in CHANGE_ROUNDING) else 0

    def feeds(self):
        module = tfg.parse(self.text)
        return random_inputs(tfg.Interpreter(module), main_entry(module))


def rule_cases():
    """A case runs with the passes of its file's first RUN line."""
    for path in sorted((ROOT / "tests/lit").rglob("*.mlir")):
        text = path.read_text()
        for case in text.split("// -----"):
            for rule, outcome in LABEL.findall(case):
                words = shlex.split(re.search("RUN: (.*)", text)[1])
                yield RuleCase(rule, outcome, words[words.index("-p") + 1], case)
