from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from xdsl.ir import Operation

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import cyclic, forward_predecessors, reachable
from tfg_dialect.ir.traits import Enter, Identity, Merge, Switch, V1ControlFlow
from tfg_dialect.ir.uses import followers, is_unused, predecessors, producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.liveness import entries_running
from tfg_dialect.transforms.infrastructure.passes import BodyPass
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.transforms.rewriting.v1_control_flow.conditionals import Conditional, merge_groups
from tfg_dialect.transforms.rewriting.v1_control_flow.construct import Construct
from tfg_dialect.transforms.rewriting.v1_control_flow.flow_contexts import FlowContexts, is_loop_merge
from tfg_dialect.transforms.rewriting.v1_control_flow.frames import Frame

__all__ = ["Functionalize"]

_MAX_NESTING = 100


@dataclass(frozen=True)
class Functionalize(BodyPass):
    """Converts TF1 control flow into If, Case and While ops.

    Conditionals (Switch and Merge) become If or Case, and loops (Enter and Exit) become While. Nested ones
    are converted from the inside out. Each Merge and Exit is replaced by an Identity with the same name. The
    pass first removes the nodes in or after control flow that the interface does not need.

    A conditional or loop is left unchanged, with a remark, in these cases:

    - A value leaves it other than through a Merge or an Exit.
    - The interface names a node inside it.
    - Different entry points, such as two signatures, need different parts of it.
    - It contains references to TF1 variables, or unknown ops.
    """

    name = "tfg-functionalize"
    forms = Form.PLAIN

    def run_on(self, body: Body, effects: Effects) -> None:
        first = next((node for node in body.nodes if node.has_trait(V1ControlFlow)), None)
        if first is None:
            return
        if body.op.is_generic:
            remark(first, "not converted: the function is generic")
            return
        _erase_unneeded(body, effects)
        refusals: dict[NodeOp, str] = {}
        for _ in range(_MAX_NESTING):
            contexts, needs = FlowContexts(body), entries_running(body, body.interface.entries)
            for by_switch in (True, False):
                constructs, refusals = _find(body, contexts, needs, effects, by_switch=by_switch)
                if not (tangled := _tangled(constructs, contexts.order)):
                    break
                refusals |= {
                    c.members[-1]: "one of its inputs depends on one of its results" for c in tangled
                }
            if not (ready := [construct for construct in constructs if construct not in tangled]):
                break
            for construct in ready:
                construct.convert(body)
            _erase_idle_switches(body, [s for c in ready if isinstance(c, Conditional) for s in c.switches])
        else:
            refusals = {node: "it is nested too deeply" for node in body.nodes if node.has_trait(Merge)}
        for node, reason in refusals.items():
            remark(node, f"not converted: {reason}")


def _erase_unneeded(body: Body, effects: Effects) -> None:
    """TF1 runs only the needed parts of a conditional or a loop, whereas a function runs whole."""
    if isinstance(body.op, FuncOp):
        roots: list[Operation] = [body.op.return_op, *filter(effects.has_side_effects, body.nodes)]
    else:
        roots = [*filter(body.is_pinned, body.nodes)]
    needed = reachable(roots, predecessors)
    after_flow = reachable(list[Operation](n for n in body.nodes if n.has_trait(V1ControlFlow)), followers)
    body.erase(node for node in body.nodes if node in after_flow and node not in needed)


def _find(
    body: Body, contexts: FlowContexts, needs: Mapping[Operation, int], effects: Effects, *, by_switch: bool
) -> tuple[list[Construct], dict[NodeOp, str]]:
    """The innermost constructs, and why others cannot be converted now."""
    frames: dict[str, list[NodeOp]] = {}
    refusals: dict[NodeOp, str] = {}
    for node in body.nodes:
        if node.has_trait(Enter):
            frames.setdefault(frame_name_of(node), []).append(node)
        elif node.has_trait(Merge) and node not in contexts.ports_of and not is_loop_merge(node):
            refusals[node] = "its inputs do not come from the branches of one predicate"
    candidates: dict[NodeOp, Callable[[], Construct]] = {}
    for merges in merge_groups(contexts, needs, by_switch=by_switch):
        candidates[merges[0]] = partial(Conditional, merges, contexts, body)
    for enters in frames.values():
        candidates[enters[0]] = partial(Frame, enters, contexts, body, effects)
    constructs: list[Construct] = []
    for node, make in candidates.items():
        try:
            construct = make()
            parts = [*construct.members, *(construct.switches if isinstance(construct, Conditional) else ())]
            if faulty := next(filter(is_malformed, parts), None):
                raise TfgError(f"{faulty.describe()} contradicts its signature")
            if lowered := next(filter(contexts.ignores_a_choice, construct.members), None):
                raise TfgError(f"parts of {lowered.describe()} may run even when its inputs are dead")
            if len({needs.get(member, 0) for member in construct.members}) > 1:
                raise TfgError(
                    "entry points need different parts of it; choose one with --fetches or --signature"
                )
            constructs.append(construct)
        except TfgError as error:
            refusals[node] = str(error)
    if not refusals and not candidates:
        refusals = {n: "no Merge joins its branches" for n in body.nodes if n.has_trait(Switch)}
    return constructs, refusals


def _tangled(constructs: Sequence[Construct], ops: Sequence[Operation]) -> set[Construct]:
    """Those that would lie on a cycle, once each is one node."""
    owners: dict[Hashable, Construct] = {node: c for c in constructs for node in c.members}
    sources: dict[Hashable, list[Hashable]] = {}
    for op in ops:
        owner = owners.get(op, op)
        found = (owners.get(source, source) for source in forward_predecessors(op))
        sources.setdefault(owner, []).extend(source for source in found if source is not owner)
    return cyclic(sources).intersection(constructs)  # pyright: ignore[reportReturnType]


def _erase_idle_switches(body: Body, pending: list[NodeOp]) -> None:
    """Also erases the Identities that only passed a predicate on to them."""
    while pending:
        node = pending.pop()
        if node.parent is not None and is_unused(node) and not body.is_pinned(node):
            pending += (p for p in map(producer, node.inputs[-1:]) if p and p.has_trait(Identity))
            body.erase([node])
