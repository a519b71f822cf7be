"""Makes a module of a case: by itself, or in one of the surroundings that a rule must respect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.region_body import RegionBody
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of, new_module
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.regions import IfRegionOp, YieldOp
from tfg_dialect.ir.tensor import Array
from tfg_dialect.model.interface import Interface, Port, set_interface, user_entry
from tfg_dialect.transforms.proving.cases.case import ROOT, Case, Leaf, LeafKind

__all__ = ["PLAIN", "Context", "Scene", "contexts_for"]


class Scene(NamedTuple):
    """A module, and feeds on which it runs."""

    module: ModuleOp
    feeds: Mapping[str, Array]
    data: Sequence[str]
    """The feeds that may take any values."""
    switches: Sequence[str]
    """The feeds that are true, and are worth trying as false."""


class Context(NamedTuple):
    description: str
    """Completes the sentence "The rule is wrong ..."."""
    arrange: Callable[[_Stage], None]

    def scene(self, case: Case) -> Scene:
        stage = _Stage(case)
        self.arrange(stage)
        return stage.scene()


class _Stage:
    def __init__(self, case: Case) -> None:
        self.case, self.module = case, new_module()
        self.graph = Body(graph_of(self.module))
        self.values: dict[TensorId, SSAValue] = {}
        self.nodes: dict[str, NodeOp] = {}
        self.feeds: dict[str, Array] = {}
        self.data: list[str] = []
        self.switches: list[str] = []
        self.fetches: list[str] = []

    def add_leaves(self, controls: Callable[[Leaf], Sequence[SSAValue]] = lambda _: ()) -> None:
        for leaf in self.case.leaves:
            if leaf.is_constant:
                self._note(
                    leaf.name, self.graph.constant(leaf.value, name=leaf.name, controls=controls(leaf))
                )
            else:
                attrs = {"dtype": leaf.dtype, "shape": leaf.stated_shape}
                self._note(leaf.name, self.graph.add("Placeholder", (), attrs, name=leaf.name))
                self.feed(TensorId(leaf.name, 0), is_data=leaf.kind is LeafKind.DATA)

    def add_steps(self, body: Body, controls: Callable[[], Sequence[SSAValue]] = tuple) -> list[SSAValue]:
        """Returns the values that the rule replaces."""
        for step in self.case.steps:
            inputs = [[self.values[tensor] for tensor in group] for group in step.inputs]
            self._note(
                step.name, body.add(step.op_type, inputs, step.attrs, name=step.name, controls=controls())
            )
        return [self.values[tensor] for tensor in self.case.outputs]

    def _note(self, name: str, node: NodeOp) -> None:
        self.nodes[name] = node
        self.values |= {TensorId(name, port): value for port, value in enumerate(node.outputs)}

    def feed(self, tensor: TensorId, is_data: bool) -> None:
        name = str(TensorId(self.nodes[tensor.node].node_name, tensor.port))
        self.feeds[name] = self.case.value(tensor)
        if is_data:
            self.data.append(name)

    def switch(self, name: str) -> NodeOp:
        node = self.graph.add("Placeholder", (), {"dtype": DType.BOOL, "shape": ()}, name=f"context/{name}")
        self.feeds[node.node_name] = np.array(True)
        self.switches.append(node.node_name)
        return node

    def fetch(self, values: Sequence[SSAValue | NodeOp], controls: Sequence[SSAValue] = ()) -> None:
        for value in values:
            self.fetches.append(self.graph.add("Identity", [value], name="out", controls=controls).node_name)

    def other_results(self, body: Body, controls: Sequence[SSAValue] = ()) -> list[SSAValue]:
        """Constants of the results' types, for the branch that does not hold the case."""
        results = map(self.case.value, self.case.outputs)
        return [body.constant(value, name="context/other", controls=controls).outputs[0] for value in results]

    def scene(self) -> Scene:
        entry = user_entry((Port(TensorId.parse(name)) for name in self.feeds), self.fetches)
        set_interface(self.module, Interface((entry,)))
        return Scene(self.module, self.feeds, self.data, self.switches)


def _plain(stage: _Stage) -> None:
    stage.add_leaves()
    stage.fetch(stage.add_steps(stage.graph))


def _fetched(stage: _Stage) -> None:
    _plain(stage)
    stage.fetches += (f"{stage.nodes[tensor.node].node_name}:{tensor.port}" for tensor in stage.values)


def _fed(tensor: TensorId, is_data: bool, stage: _Stage) -> None:
    _plain(stage)
    stage.feed(tensor, is_data)


def _with_control_edges(stage: _Stage) -> None:
    """Each node waits for an Assert of its own, and one more result waits for the root."""

    def check(*_: Any) -> list[SSAValue]:
        holds = stage.switch("holds")
        return [stage.graph.add("Assert", [holds, [holds]], name="context/check").control]

    stage.add_leaves(check)
    stage.fetch(stage.add_steps(stage.graph, check))
    stage.fetch([stage.graph.constant(0, name="context/waiting")], [stage.nodes[ROOT].control])


def _in_branch(stage: _Stage) -> None:
    graph, is_taken = stage.graph, stage.switch("is_taken")
    sides = graph.add("Switch", [is_taken, is_taken], name="context/branch").outputs
    otherwise, pivot = (graph.add("Identity", [side], name="context/pivot").control for side in sides)
    stage.add_leaves(lambda _: [pivot])
    for leaf in stage.case.leaves:
        if not leaf.is_constant:
            tensor = TensorId(leaf.name, 0)
            entering = graph.add("Switch", [stage.values[tensor], is_taken], name=f"context/{leaf.name}")
            stage.values[tensor] = entering.outputs[1]
    results = stage.add_steps(graph, lambda: () if stage.case.leaves else [pivot])
    pairs = zip(results, stage.other_results(graph, [otherwise]), strict=True)
    stage.fetch([graph.add("Merge", [pair], name="context/merge") for pair in pairs])


def _in_region(stage: _Stage) -> None:
    stage.add_leaves()
    blocks, is_taken = [Block(), Block()], stage.switch("is_taken")
    types = [value.type for value in stage.other_results(stage.graph)]
    branch = IfRegionOp.of(is_taken.outputs, types, blocks)
    branch.node_name = stage.graph.fresh_name("context/branch")
    stage.graph.insert(branch)
    blocks[0].add_op(YieldOp(stage.add_steps(RegionBody(blocks[0], stage.graph))))
    blocks[1].add_op(YieldOp(stage.other_results(RegionBody(blocks[1], stage.graph))))
    stage.fetch(branch.outputs)


PLAIN = Context("", _plain)


def contexts_for(case: Case) -> Iterator[Context]:
    if not all(isinstance(output, np.ndarray) for step in case.steps for output in step.outputs):
        return  # A tensor list can be neither fed nor written as a constant.
    yield Context("where every node is fetched", _fetched)
    used = dict.fromkeys(tensor for step in case.steps for group in step.inputs for tensor in group)
    leaves = {leaf.name: leaf for leaf in case.leaves}
    for tensor in used:
        if (leaf := leaves.get(tensor.node)) is None or leaf.is_constant:
            is_data = leaf is None or leaf.kind is not LeafKind.INDEX
            yield Context(f"where '{tensor}' is fed", partial(_fed, tensor, is_data))
    yield Context("where the nodes have control edges", _with_control_edges)
    yield Context("in a TF1 branch", _in_branch)
    yield Context("in a region", _in_region)
