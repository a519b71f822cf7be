from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import cluster_of, cluster_served_by
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import ReturnOp, TerminatorOp
from tfg_dialect.ir.order import topological_order
from tfg_dialect.ir.tokens import awaited_operands, may_be_expanded
from tfg_dialect.ir.traits import V1ControlFlow
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import incoming, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass, edit_every_block

__all__ = ["SimplifyControlEdges"]

_SEARCH_BUDGET = 64
"""How many edges are followed for each node to find a path that implies a control edge."""


@dataclass(frozen=True)
class SimplifyControlEdges(TfgPass):
    """Removes control edges that have no effect, or that another path already implies.

    A control edge has no effect if its source does not depend on a side effect, a read of a variable, a
    check, a Switch or a TF1 loop. The control results of functions are removed by the same rules.

    A path does not imply an edge if it passes through a feed or through TF1 control flow. The same holds for
    the data edges of calls and of lowered control flow, whose outputs and control token do not wait for each
    other. The search for a path is bounded, so a redundant edge may remain.
    """

    name = "tfg-simplify-control-edges"
    forms = Form.REGIONS

    def run(self, module: ModuleOp) -> bool:
        return edit_every_block(module, _simplify_block)


def _simplify_block(body: Body) -> None:
    hazards = analyses_of(body.module).get(Hazards)
    # Behind an argument there may be anything, which matters to a body that touches state.
    arguments_matter = not body.is_graph and any(
        hazards.of(n) or n.has_trait(V1ControlFlow) for n in body.nodes
    )
    for node in topological_order(body.block):
        if isinstance(node, NodeOp) and node.control_inputs and not is_malformed(node):
            _simplify(node, body, hazards, arguments_matter)
    if isinstance(end := body.block.last_op, TerminatorOp):
        _drop_idle_control_results(end, body, hazards)


def _simplify(node: NodeOp, body: Body, hazards: Hazards, arguments_matter: bool) -> None:
    def orders_something(token: SSAValue) -> bool:
        source = producer(token)
        if hazards.behind(token) > Hazard.NONE or (source is not None and _ties_cluster(source, node)):
            return True
        return arguments_matter and (source is None or bool(incoming(source)))

    tokens = [token for token in dict.fromkeys(node.control_inputs) if orders_something(token)]
    if tokens and not node.has_trait(V1ControlFlow):
        implied = _implied(node, tokens, body)
        tokens = [token for token in tokens if token not in implied]
    if len(tokens) != len(node.control_inputs):
        node.operands = [*node.inputs, *tokens]
        body.mark_modified(node)


def _ties_cluster(source: NodeOp, node: NodeOp) -> bool:
    """An edge into or out of a cluster keeps its pivot, and its own NoOps, in the graph."""
    return bool(cluster_served_by(source)) or cluster_of(source) != cluster_of(node)


def _implied(node: NodeOp, tokens: list[SSAValue], body: Body) -> set[SSAValue]:
    """Tokens that are ready, or dead, whenever the node's other operands are."""
    found: set[SSAValue] = set()
    seen: set[Operation] = {node}
    inputs = [value for value in awaited_operands(node) if not is_control(value)]
    pending = [(value, not is_control(value)) for value in [*inputs, *tokens]]
    budget = len(pending) + _SEARCH_BUDGET
    for value, counts in pending:
        source = producer(value)
        if source is node:  # On a cycle, edges would imply each other.
            return set()
        if source is None or body.is_fed(source):
            continue
        if counts and (is_control(value) or not may_be_expanded(source)):
            found.add(source.control)
        if source not in seen and not source.has_trait(V1ControlFlow) and len(pending) < budget:
            seen.add(source)
            pending += [(operand, True) for operand in awaited_operands(source)[:_SEARCH_BUDGET]]
    return found


def _drop_idle_control_results(end: TerminatorOp, body: Body, hazards: Hazards) -> None:
    tokens = end.controls
    kept = [index for index, token in enumerate(tokens) if hazards.behind(token) > Hazard.NONE]
    if len(kept) == len(tokens):
        return
    if isinstance(end, ReturnOp):
        entries = end.control_attributes
        end.properties["control_ret_attrs"] = ArrayAttr(DictionaryAttr(entries[index]) for index in kept)
    end.operands = [*end.values, *(tokens[index] for index in kept)]
    body.mark_modified(end)
