"""When an analysis is computed anew, and when it is not."""

from dataclasses import dataclass

import pytest
from support.commands import DENSE, EXAMPLES
from xdsl.passes import ModulePass

import tfg_dialect as tfg
from tfg_dialect.semantics.analysis.manager import caching_analyses


class Names:
    def __init__(self, module):
        self.names = [node.node_name for node in tfg.graph_of(module).nodes]


def graph(module):
    return tfg.Body(tfg.graph_of(module))


EDITS = {
    "add": lambda module: graph(module).add("NoOp"),
    "erase": lambda module: graph(module).erase(graph(module).nodes[-1:]),
    "set_attr": lambda module: graph(module).nodes[0].set_attr("_note", 1),
    "mark_modified": lambda module: graph(module).mark_modified(graph(module).nodes[0]),
    "interface": lambda module: tfg.choose_interface(module, fetches=[graph(module).nodes[0].node_name]),
    "remove a function": lambda module: next(iter(tfg.functions_of(module).values())).detach(),
    "add a function": lambda module: module.body.block.add_op(tfg.FuncOp("new")),
    "invalidate": lambda module: tfg.analyses_of(module).invalidate(),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_analysis_lasts_until_an_edit(edit):
    module = tfg.load(EXAMPLES / "functions.mlir")
    with caching_analyses(module):
        first = tfg.analyses_of(module).get(Names)
        assert tfg.analyses_of(module).get(Names) is first
        EDITS[edit](module)
        assert tfg.analyses_of(module).get(Names) is not first


def test_a_held_analysis_lasts_until_it_is_released():
    analyses = tfg.analyses_of(module := tfg.load(DENSE))
    with analyses.held():
        first = analyses.get(Names)
        graph(module).add("NoOp", name="new")
        assert analyses.get(Names) is first
    assert "new" in analyses.get(Names).names


def test_nothing_is_kept_between_pipelines():
    module = tfg.load(DENSE)
    assert tfg.analyses_of(module).get(Names) is not tfg.analyses_of(module).get(Names)


@dataclass(frozen=True)
class Look(tfg.TfgPass):
    name = "look"
    preserves = (Names,)
    seen: list

    def run(self, module):
        self.seen.append(tfg.analyses_of(module).get(Names))
        return False


@dataclass(frozen=True)
class Unobserved(tfg.TfgPass):
    name = "unobserved"

    def run(self, module):
        tfg.graph_of(module).nodes[0].node_name = "renamed"
        return False


class Foreign(ModulePass):
    name = "foreign"

    def apply(self, ctx, op):
        tfg.graph_of(op).nodes[0].node_name = "renamed"


@pytest.mark.parametrize(
    ("between", "is_kept"),
    [("tfg-strip-debug", True), ("tfg-cse", False), (Unobserved(), False), (Foreign(), False)],
)
def test_an_analysis_outlasts_only_a_pass_that_is_known_to_change_nothing(between, is_kept):
    seen = []
    tfg.run_passes(tfg.load(DENSE), [Look(seen), Look(seen), between, Look(seen)])
    assert seen[0] is seen[1]
    assert (seen[1] is seen[2]) == is_kept


def test_passes_that_change_nothing_share_one_shape_analysis(monkeypatch):
    made, original = [], tfg.ShapeAnalysis.__init__
    monkeypatch.setattr(tfg.ShapeAnalysis, "__init__", lambda *args: made.append(original(*args)))
    tfg.run_passes(tfg.load(DENSE), "tfg-shape-inference,tfg-strip-debug,tfg-shape-inference")
    assert len(made) == 1
