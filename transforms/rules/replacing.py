"""Builds a rule's replacement, and puts it in with all the ordering that the matched nodes had."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import MAX_MOVED_CONTROLS, Body
from tfg_dialect.errors import TfgError
from tfg_dialect.ir.lookup import find_signature
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import dtype_of, is_control
from tfg_dialect.ir.uses import apparent_dtype, predecessors
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.transforms.rewriting.orphans import erase_orphans
from tfg_dialect.transforms.rules.matching import Match, output_of
from tfg_dialect.transforms.rules.terms import Term, leaves_of

__all__ = ["put_in_place"]


def put_in_place(match: Match, old: SSAValue, replacement: Any) -> bool:
    """Replaces `old`, an output of the root. Returns False, with no change, if that cannot be or gains nothing."""
    root, body, hazards = match.root, match.body, match.analyses.get(Hazards)
    replacement = _as_value(replacement) if isinstance(replacement, NodeOp) else replacement
    others = [value for value in root.outputs if value is not old]
    goes_whole = old is root.results[0] and not any(v.first_use or body.is_fetched(v) for v in others)
    if replacement is old or (not goes_whole and (old.first_use is None or body.is_fetched(old))):
        return False

    kept = {_as_value(leaf) for leaf in leaves_of(replacement) if isinstance(leaf, SSAValue | NodeOp)}
    if not kept.isdisjoint(root.results if goes_whole else [old]):
        raise TfgError("a replacement cannot use the node that it replaces")
    if None in map(apparent_dtype, kept):
        return False
    inner = [node for node in match.nodes if node is not root and kept.isdisjoint(node.outputs)]
    dropped = [value for value in match.leaves if value not in kept and hazards.behind(value) > Hazard.NONE]
    if (
        root.has_trait(Identity)
        and replacement is root.operands[0]
        and body.needs_stand_in(root, [replacement])
    ):
        return False
    for node in inner:
        _gather_controls(node, body)
    controls = [*(c for node in inner for c in node.control_inputs), *map(body.control_of, dropped)]
    # A constant has no input that would put it in the frame and branch of the nodes that use it.
    outside = [*match.leaves, *(control for node in match.nodes for control in node.control_inputs)]
    flowing = [value for value in outside if hazards.behind(value) == Hazard.FLOW]
    builder = _Builder(match, flowing)
    new = builder.value(replacement, dtype_of(old))
    if apparent_dtype(new) != dtype_of(old):
        raise TfgError(f"it would replace a {dtype_of(old)} by a {apparent_dtype(new)}")

    # An inner op could fail if it ran in a branch that is not taken.
    for node in builder.first_ops:
        if node is not builder.last:
            body.add_controls(node, filter(is_control, flowing))

    sources, made = predecessors(root), builder.last
    if made is not None and (shapes := match.analyses.cached(ShapeAnalysis)) is not None:
        shapes.note_equal(new, old)
    if not goes_whole:
        waits = [*root.control_inputs, *controls]
        body.redirect(
            old, body.add("Identity", [new], controls=waits, before=root).results[0] if waits else new
        )
        sources = [root]
    elif made is not None and new is made.results[0]:
        body.add_controls(made, controls)
        body.replace(root, made)
    else:
        body.forward(root, [new], controls)
    erase_orphans(body, match.analyses.get(Effects), sources)
    return True


def _gather_controls(node: NodeOp, body: Body) -> None:
    """Puts many control inputs behind one NoOp, so that each replacement inherits a single edge."""
    if node.parent is body.block and len(controls := node.control_inputs) > MAX_MOVED_CONTROLS:
        name = f"{node.node_name}/ready"
        gate = body.add("NoOp", name=name, controls=controls, device=node.device, before=node)
        node.operands = [*node.inputs, gate.control]
        body.mark_modified(node)


def _as_value(part: SSAValue | NodeOp) -> SSAValue:
    return part.results[0] if isinstance(part, NodeOp) else part


class _Builder:
    def __init__(self, match: Match, flowing: list[SSAValue]) -> None:
        self._root, self._body, self._flowing = match.root, match.body, flowing
        self._built: dict[Term, SSAValue] = {}
        self.last: NodeOp | None = None
        self.first_ops: list[NodeOp] = []
        """The new ops that use no other new op."""

    def value(self, expression: Any, number_type: DType | None) -> SSAValue:
        """`number_type` is what a Python number becomes. An array keeps its own type."""
        if isinstance(expression, SSAValue | NodeOp):
            return _as_value(expression)
        if not isinstance(expression, Term):
            return self._constant(
                expression, None if isinstance(expression, np.ndarray | np.generic) else number_type
            )
        if expression not in self._built:
            self._built[expression] = self._node(expression)
        return self._built[expression]

    def _place(self, op_type: str) -> dict[str, Any]:
        root = self._root
        return {"name": f"{root.node_name}/{op_type}", "device": root.device, "before": root}

    def _constant(self, values: Any, dtype: DType | None) -> SSAValue:
        if dtype is not None and dtype.is_integer and np.any(np.asarray(values) % 1):
            raise TfgError(f"{values!r} is no {dtype}; let the rule decline such nodes")
        anchors = [
            value if is_control(value) else self._body.control_of(value) for value in self._flowing[:1]
        ]
        self.last = self._body.constant(values, dtype, controls=anchors, **self._place("Const"))
        return self.last.results[0]

    def _list(self, items: Sequence[Any]) -> _List:
        """Numbers get the type of the list's first tensor."""
        first = next(item for item in items if isinstance(item, SSAValue | NodeOp | Term))
        dtype = apparent_dtype(self.value(first, None))
        return _List(self.value(item, dtype) for item in items)

    def _node(self, term: Term) -> SSAValue:
        if len(term.op_types) != 1:
            raise TfgError(f"a replacement cannot offer a choice of ops, as in {term!r}")
        op_type, inputs = term.op_types[0], list(term.operands)
        for index, operand in enumerate(inputs):
            if isinstance(operand, list | tuple) and any(
                isinstance(i, SSAValue | NodeOp | Term) for i in operand
            ):
                inputs[index] = self._list(operand)
            elif isinstance(operand, SSAValue | NodeOp | Term | np.ndarray | np.generic):
                inputs[index] = self.value(operand, None)
        signature = find_signature(self._root, op_type)
        specs = signature.inputs if signature is not None and len(signature.inputs) == len(inputs) else ()
        bound = {
            s.type_attr: apparent_dtype(i)
            for s, i in zip(specs, inputs, strict=False)
            if isinstance(i, SSAValue)
        }
        for index, operand in enumerate(inputs):
            if not isinstance(operand, SSAValue | _List):
                inputs[index] = self._constant(
                    operand, (specs[index].dtype or bound.get(specs[index].type_attr)) if specs else None
                )
        self.last = self._body.add(op_type, inputs, term.attrs, **self._place(op_type))
        if set(self._built.values()).isdisjoint(self.last.inputs):
            self.first_ops.append(self.last)
        if (output := output_of(term, self.last)) is None:
            raise TfgError(f"{op_type} has no output {term.output or ''}")
        return output


class _List(list[SSAValue]):
    """A list input, as against a list of numbers."""
