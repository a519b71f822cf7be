"""The prover on all built-in rules, and on those that are known to be wrong."""

import pytest
from support import known_mistakes
from support.commands import ROOT

import tfg_dialect as tfg
from tfg_dialect.proving import Status, prove, rules_of
from tfg_dialect.rules import RulePass
from tfg_dialect.transforms.infrastructure.registry import PASSES

RULE_PASSES = [found() for found in (load() for load in PASSES.values()) if issubclass(found, RulePass)]
BUILT_IN = [rule for one in RULE_PASSES if one.name != "tfg-apply-rules" for rule in rules_of(one)]
# These compute new constants, change rounding, or have ops without an SMT meaning. All others must be proved.
ONLY_TESTED = {
    "negate_the_factor", "double_reciprocal", "gather_constants", "fold_step", "fold_batch_norm", "fuse_bias",
    "fuse_activation", "keep_everything", "fold_widened_norm", "groups_to_depthwise",
}  # fmt: skip


@pytest.mark.parametrize("rule", BUILT_IN, ids=lambda rule: rule.name)
def test_a_built_in_rule_holds(rule):
    verdict = prove(rule)
    assert verdict.status is (Status.TESTED if rule.name in ONLY_TESTED else Status.PROVED), str(verdict)
    assert not [note for note in verdict.notes if "never fired" in note]


def test_the_manual_counts_the_rules_right():
    text = (ROOT / "docs/proving.md").read_text()
    assert (
        f"All {len(BUILT_IN)} built-in rules" in text
        and f"{len(BUILT_IN) - len(ONLY_TESTED)} are proved" in text
    )


@pytest.mark.parametrize("wrong", rules_of(known_mistakes), ids=lambda wrong: wrong.name)
def test_a_known_mistake_is_refuted_by_a_small_graph(wrong):
    verdict = prove(wrong)
    assert verdict.status == "refuted" and not verdict
    example = verdict.counterexample
    assert sum(value.size for value in example.inputs.values()) <= 6
    old, new = (tfg.Interpreter(m).run(example.inputs)["out"] for m in (example.before, example.after))
    assert (old.shape, old.tobytes()) != (new.shape, new.tobytes())
