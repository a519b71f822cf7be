"""What every pass promises: it reports its changes, and leaves the regions that it does not edit as they are."""

import contextlib
from dataclasses import dataclass

import pytest
from support.commands import EXAMPLES, ROOT

import tfg_dialect as tfg
from tfg_dialect.ir.snapshot import snapshot
from tfg_dialect.model.interface import interface_held_fixed
from tfg_dialect.rules import RulePass
from tfg_dialect.transforms.infrastructure.passes import run_step
from tfg_dialect.transforms.infrastructure.registry import PASSES

LOOP = EXAMPLES / "loop.mlir"


@pytest.fixture(scope="module")
def modules():
    """Each case of the passes' lit tests, and its region form if it has one."""
    found = []
    for path in sorted((ROOT / "tests/lit/transforms").rglob("*.mlir")):
        for case in path.read_text().split("// -----"):
            with contextlib.suppress(tfg.TfgError):  # Some cases are errors.
                found.append(module := tfg.parse(case))
                if run_step(PASSES["tfg-functional-to-region"]()(), with_regions := module.clone()):
                    found.append(with_regions)
    assert len(found) > 80
    return found


@pytest.mark.parametrize("name", [name for name in PASSES if not PASSES[name]().required_fields()])
def test_a_pass_that_reports_no_change_leaves_every_op_as_it_was(name, modules):
    """The cache of analyses relies on it."""
    for module in (original.clone() for original in modules):
        with interface_held_fixed(module), contextlib.suppress(tfg.TfgError):
            before = [snapshot(op) for op in module.ops]
            if not run_step(PASSES[name]()(), module):
                assert [snapshot(op) for op in module.ops] == before, tfg.to_text(module)


@dataclass(frozen=True)
class Visit(tfg.TfgPass):
    """Knows nothing of regions."""

    name = "visit"
    seen: set
    op_to_mark: str = ""

    def run(self, module):
        for body in [tfg.graph_of(module), *tfg.functions_of(module).values()]:
            for node in body.nodes:
                self.seen.add(node.op_type)
                if node.op_type == self.op_to_mark:
                    node.attributes["_mark"] = node.attribute("T")
        return False


@pytest.mark.parametrize("is_direct", [True, False])
@pytest.mark.parametrize("op_to_mark", ["", "MatMul"])
def test_a_pass_without_forms_sees_functions_and_its_edits_reach_the_regions(op_to_mark, is_direct):
    module, visit = tfg.load(LOOP), Visit(set(), op_to_mark)
    before = snapshot(tfg.graph_of(module))
    visit.run(module) if is_direct else tfg.run_passes(module, [visit])
    assert {"While", "MatMul"} <= visit.seen and "WhileRegion" not in visit.seen
    assert not tfg.functions_of(module)
    assert (snapshot(tfg.graph_of(module)) == before) == (not op_to_mark)
    assert ("_mark" in tfg.to_text(module)) == bool(op_to_mark)


@pytest.mark.parametrize(("forms", "loop"), [(tfg.Form.PLAIN, "While"), (tfg.Form.REGIONS, "WhileRegion")])
def test_a_plain_pattern_sees_regions_only_if_its_pass_says_so(forms, loop):
    seen = {}

    class Note(tfg.NodePattern):
        def rewrite(self, node, body):
            seen[node.op_type] = body.block is node.parent

    tfg.run_passes(
        tfg.load(LOOP), [type("Notes", (RulePass,), {"name": "notes", "rules": [Note()], "forms": forms})()]
    )
    assert {loop, "MatMul"} <= seen.keys() and all(seen.values())
