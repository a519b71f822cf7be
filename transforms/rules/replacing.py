"""Puts a rule's replacement in, with all the ordering that the matched nodes had."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from xdsl.ir import SSAValue

from tfg_dialect.editing.body import MAX_MOVED_CONTROLS, Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import apparent_dtype, predecessors, producer
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rules.match import Match
from tfg_dialect.transforms.rules.merging import CYCLE, objection_to_merging
from tfg_dialect.transforms.rules.term_builder import TermBuilder, as_value
from tfg_dialect.transforms.rules.terms import leaves_of

__all__ = ["put_in_place"]

_Changes = Mapping[NodeOp, Mapping[SSAValue, Any]]
"""For each root, what replaces which of its outputs."""


def put_in_place(match: Match, replacements: Sequence[Any]) -> str:
    """Replaces the match's outputs. If that cannot be or gains nothing, it changes nothing and says why."""
    changes = _changes_by_root(match, replacements)
    if not changes:
        return "the replacement would change nothing, or the node is still needed"
    expressions = [new for change in changes.values() for new in change.values()]
    kept = {as_value(leaf) for leaf in leaves_of(expressions) if isinstance(leaf, SSAValue | NodeOp)}
    hazards = match.analyses.get(Hazards)
    awaited = [value for value in match.leaves if value not in kept and hazards.behind(value) > Hazard.NONE]
    if not (objection := _objection(match, changes, kept, awaited)):
        _replace(match, changes, _controls_to_keep(match, kept, awaited))
    return objection


def _objection(match: Match, changes: _Changes, kept: set[SSAValue], awaited: Sequence[SSAValue]) -> str:
    """`kept` are the values that the replacements use, and `awaited` those that they drop but must wait for."""
    if _uses_replaced_values(kept.union(awaited), changes, match):
        if len(_roots(match)) > 1:
            return CYCLE
        raise TfgError("a replacement cannot use the node that it replaces")
    if None in map(apparent_dtype, kept):
        return "the type of a value is not known"
    return objection_to_merging(match, match.nodes, match.outputs, kept)


def _roots(match: Match) -> set[NodeOp | None]:
    return {producer(value) for value in match.outputs}


def _controls_to_keep(match: Match, kept: set[SSAValue], awaited: Sequence[SSAValue]) -> list[SSAValue]:
    body, roots = match.body, _roots(match)
    inner = [node for node in match.nodes if node not in roots and kept.isdisjoint(node.outputs)]
    for node in inner:
        _gather_controls(node, body)
    controls = [
        *(control for node in inner for control in node.control_inputs),
        *map(body.control_of, awaited),
    ]
    if len(roots) > 1:  # One root may have been computed from another.
        controls += (control for node in match.nodes if node in roots for control in node.control_inputs)
    return controls


def _replace(match: Match, changes: _Changes, controls: list[SSAValue]) -> None:
    body, hazards = match.body, match.analyses.get(Hazards)
    # A constant has no input that would put it in the frame and branch of the nodes that use it.
    outside = [*match.leaves, *(control for node in match.nodes for control in node.control_inputs)]
    flowing = [value for value in outside if hazards.behind(value) == Hazard.FLOW]
    builder = TermBuilder(match, flowing)
    values = {root: _build(builder, change, match) for root, change in changes.items()}

    # An inner op could fail if it ran in a branch that is not taken.
    for node in builder.first_ops:
        body.add_controls(node, filter(is_control, flowing))

    sources = [source for root in values for source in (root, *predecessors(root))]
    for root, change in values.items():
        heir = _heir(change, builder.made, is_only_root=len(values) == 1)
        builder.made.discard(heir)
        _replace_outputs(root, change, heir, controls, body)
    erase_orphans(body, match.analyses.get(Effects), [*builder.made, *sources])


def _changes_by_root(match: Match, replacements: Sequence[Any]) -> dict[NodeOp, dict[SSAValue, Any]]:
    """Without what would gain nothing."""
    body, changes = match.body, dict[NodeOp, dict[SSAValue, Any]]()
    for old, new in zip(match.outputs, replacements, strict=True):
        root, new = producer(old), as_value(new) if isinstance(new, NodeOp) else new
        if root is not None and new is not old:
            changes.setdefault(root, {})[old] = new
    for root, change in [*changes.items()]:
        if not _goes_whole(root, change, body):
            changes[root] = {v: new for v, new in change.items() if v.first_use and not body.is_fetched(v)}
        elif _is_its_own_stand_in(root, change[root.results[0]], body):
            changes[root] = {}
    return {root: change for root, change in changes.items() if change}


def _is_its_own_stand_in(root: NodeOp, new: Any, body: Body) -> bool:
    return root.has_trait(Identity) and new is root.operands[0] and body.needs_stand_in(root, [new])


def _goes_whole(root: NodeOp, replaced: Collection[SSAValue], body: Body) -> bool:
    """Whether its first outputs are replaced and the rest unused, so that another node can take its name."""
    first, rest = root.outputs[: len(replaced)], root.outputs[len(replaced) :]
    return all(v in replaced for v in first) and not any(v.first_use or body.is_fetched(v) for v in rest)


def _uses_replaced_values(kept: set[SSAValue], changes: _Changes, match: Match) -> bool:
    gone = {
        value
        for root, change in changes.items()
        for value in (root.results if _goes_whole(root, change, match.body) else change)
    }
    used = kept
    if len(match.outputs) > 1:  # An inner node may be computed from one of the roots.
        matched = set(match.nodes)
        used = reachable(kept, lambda v: node.inputs if (node := producer(v)) in matched and node else ())
    return not gone.isdisjoint(used)


def _build(builder: TermBuilder, change: Mapping[SSAValue, Any], match: Match) -> dict[SSAValue, SSAValue]:
    values = {old: builder.value(expression, dtype_of(old)) for old, expression in change.items()}
    for old, new in values.items():
        if apparent_dtype(new) != dtype_of(old):
            raise TfgError(
                f"it would replace a value of type {dtype_of(old)} with one of type {apparent_dtype(new)}"
            )
        if producer(new) in builder.made and (shapes := match.analyses.cached(ShapeAnalysis)) is not None:
            shapes.note_equal(new, old)
    return values


def _heir(change: Mapping[SSAValue, SSAValue], made: set[NodeOp], is_only_root: bool) -> NodeOp | None:
    """The new node that can take the root's name, since it gives each value at the same position."""
    node = producer(next(iter(change.values())))
    if node is None or node not in made or not (is_only_root or len(node.outputs) == len(change)):
        return None
    positions: dict[SSAValue, int] = {value: position for position, value in enumerate(node.outputs)}
    return (
        node if all(positions.get(new) == getattr(old, "index", 0) for old, new in change.items()) else None
    )


def _replace_outputs(
    root: NodeOp,
    change: Mapping[SSAValue, SSAValue],
    heir: NodeOp | None,
    controls: list[SSAValue],
    body: Body,
) -> None:
    if not _goes_whole(root, change, body):
        waits = [*root.control_inputs, *controls]
        for old, new in change.items():
            place = {"name": f"{root.node_name}/Identity", "device": root.device, "before": root}
            body.redirect(
                old, body.add("Identity", [new], controls=waits, **place).results[0] if waits else new
            )
    elif heir is not None:
        body.add_controls(heir, controls)
        body.replace(root, heir)
    else:
        values = [change[old] for old in root.outputs[: len(change)]]
        if controls or body.needs_stand_in(root, values):
            body.forward(root, values, controls)
        else:
            for old, new in change.items():
                body.redirect(old, new)
            body.erase([root])


def _gather_controls(node: NodeOp, body: Body) -> None:
    """Puts many control inputs behind one NoOp, so that each replacement inherits a single edge."""
    if node.parent is body.block and len(controls := node.control_inputs) > MAX_MOVED_CONTROLS:
        name = f"{node.node_name}/ready"
        gate = body.add("NoOp", name=name, controls=controls, device=node.device, before=node)
        node.operands = [*node.inputs, gate.control]
        body.mark_modified(node)
