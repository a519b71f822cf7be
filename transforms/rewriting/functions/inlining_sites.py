"""Wires a copy of a function's nodes in at one call."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import BlockArgument, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.building import copy_op_for
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.editing.copying import unconnected_copy
from tfg_dialect.ir.attribute_kinds import frame_name_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.marks import join_cluster
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.ir.traits import Enter, Merge
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.semantics.analysis.buffers import is_reference
from tfg_dialect.semantics.analysis.hazards import Hazard
from tfg_dialect.transforms.rewriting.functions import relocation
from tfg_dialect.transforms.rewriting.functions.inlining_plan import InliningPlan
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["LoweredSite", "StrictSite"]


class StrictSite:
    """One call. It starts when all its inputs are ready, and ends when all its effects are done.

    Only the edges that make a difference are added for that: an operand is waited for by what does
    not use it only if it has a `Hazard`.
    """

    def __init__(
        self,
        body: Body,
        call: NodeOp,
        plan: InliningPlan,
        operands: Sequence[SSAValue],
        controls: Sequence[SSAValue],
        levels: Sequence[Hazard],
    ) -> None:
        self._body, self._call, self._plan, self._controls = body, call, plan, controls
        self._prefix = relocation.name_prefix(call)
        self._at_least = {
            hazard: sum(1 << index for index, level in enumerate(levels) if level >= hazard)
            for hazard in (Hazard.READ, Hazard.WRITE, Hazard.FLOW)
        }
        # A reference is read when the call starts, and not when each user in the body runs.
        self._operands = [
            self._identity(value, dtype_of(argument.type), argument.name) if is_reference(value) else value
            for value, argument in zip(operands, plan.arguments, strict=True)
        ]
        self._values: dict[SSAValue, SSAValue] = dict(
            zip(plan.function.argument_values, self._operands, strict=True)
        )
        self._joined: dict[Hazard, list[SSAValue]] = {}

    def _add(self, op_type: str, name: str, controls: Iterable[SSAValue]) -> SSAValue:
        call, name = self._call, f"{self._prefix}/{name}"
        return self._body.add(
            op_type, name=name, controls=[*controls], device=call.device, before=call
        ).control

    def _identity(
        self, value: SSAValue, dtype: DType | None, name: str, controls: Sequence[SSAValue] = ()
    ) -> SSAValue:
        call, name = self._call, f"{self._prefix}/{name}"
        return self._body.add(
            "Identity", [value], {"T": dtype}, name=name, controls=controls, device=call.device, before=call
        ).results[0]

    def _join(self, name: str, tokens: Iterable[SSAValue]) -> list[SSAValue]:
        """At most one token, which stands for all."""
        distinct = list(dict.fromkeys(tokens))
        return distinct if len(distinct) < 2 else [self._add("NoOp", name, distinct)]

    def _operand_tokens(self, bits: int) -> list[SSAValue]:
        return [
            self._body.control_of(value) for index, value in enumerate(self._operands) if bits >> index & 1
        ]

    def _ready(self, hazard: Hazard) -> list[SSAValue]:
        """Stands for the call's control inputs, and for its operands with this hazard or more."""
        if hazard not in self._joined:
            tokens = [*self._controls, *self._operand_tokens(self._at_least[hazard])]
            self._joined[hazard] = self._join("inputs_ready", tokens)
        return self._joined[hazard]

    def _extra_controls(self, node: NodeOp) -> list[SSAValue]:
        plan = self._plan
        if not (self._controls or self._at_least[Hazard.READ]):
            return []
        awaited = plan.awaited_by(node.control)
        if node in plan.effects:
            conflicting = Hazard.READ if plan.effects[node] >= Hazard.WRITE else Hazard.WRITE
            # Within a TF1 loop an edge from outside is invalid, so there the entries wait instead.
            if not plan.flow_ops and self._at_least[conflicting] & ~awaited:
                return self._ready(conflicting)
        hazard = Hazard.READ if plan.flow_ops else Hazard.FLOW
        if node in plan.entries and not node.has_trait(Merge):
            return self._ready(hazard) if self._controls or self._at_least[hazard] & ~awaited else []
        return []

    def _input(self, user: NodeOp, operand: SSAValue) -> SSAValue:
        if not isinstance(operand, BlockArgument):
            return self._values[operand]
        index = operand.index // 2
        if operand.index % 2:
            return self._body.control_of(self._operands[index])
        # A Merge runs on any one live input, whatever else is dead.
        if user.has_trait(Merge) and (ready := self._ready(Hazard.READ)):
            argument = self._plan.arguments[index]
            return self._identity(self._operands[index], dtype_of(argument.type), argument.name, ready)
        return self._operands[index]

    def copy_nodes(self, frames: NameScope) -> list[NodeOp]:
        body, call, plan = self._body, self._call, self._plan
        copies = [unconnected_copy(node) for node in plan.nodes]
        names = {
            argument.name: source.node_name
            for argument, operand in zip(plan.arguments, self._operands, strict=True)
            if dtype_of(argument.type) == DType.RESOURCE and (source := producer(operand))
        }
        for node, copy in zip(plan.nodes, copies, strict=True):
            name = node.node_name
            names[name] = copy.node_name = body.fresh_name(f"{self._prefix}/{name or node.op_type}")
            self._values.update(zip(node.results, copy.results, strict=True))
        picks = [GetResultOp(self._values[pick.source], pick.output, pick.position) for pick in plan.picks]
        self._values.update(
            (old.results[0], new.results[0]) for old, new in zip(plan.picks, picks, strict=True)
        )

        inherited, device, group = (
            relocation.inherited_attributes(plan.function),
            call.device,
            colocated_with(call),
        )
        has_one_device = tensorflow_signature(call.op_type) is None
        frame_names: dict[str, str] = {}
        for node, copy in zip(plan.nodes, copies, strict=True):
            if inherited:
                copy.attributes = inherited | copy.attributes
            # These were noted for the shapes that the function was traced with.
            copy.attributes.pop("_output_shapes", None)
            relocation.rename_colocation(copy, names)
            relocation.keep_resource_name(copy, node)
            join_cluster(copy, call)
            if group and (has_one_device or not (copy.device or colocated_with(copy))):
                set_colocated_with(copy, [*colocated_with(copy), *group])
            if has_one_device:
                copy.device = device
            elif device:
                relocation.place(copy, device)
            if node.has_trait(Enter):
                if (frame := frame_name_of(node)) not in frame_names:
                    frame_names[frame] = frames.fresh(f"{self._prefix}/{frame}")
                copy.attributes["frame_name"] = StringAttr(frame_names[frame])
            inputs = [self._input(node, operand) for operand in operands_of(node)]
            copy.connect([*inputs, *(token for token in self._extra_controls(node) if token not in inputs)])
            body.insert(copy, call)
        for pick in picks:
            body.op.block.insert_op_before(pick, call)
        return copies

    @cached_property
    def _done(self) -> list[SSAValue]:
        """The tokens that are ready when all is done that the call's users may rely on."""
        plan, values = self._plan, self._values
        tokens, awaited = [values[token] for token in plan.last_effects], 0
        for token in plan.last_effects:
            awaited |= plan.awaited_by(token)
        if plan.conditional_controls:
            controls = (values[token] for token in plan.conditional_controls)
            tokens.append(self._add("ControlTrigger", "branches_done", controls))
        if plan.results_carry_effects:
            tokens += self._result_tokens()
        tokens += self._operand_tokens(self._at_least[Hazard.READ] & ~awaited)
        return tokens if plan.last_effects else [*tokens, *self._controls]

    @cached_property
    def _done_as_one(self) -> list[SSAValue]:
        return self._join("done", self._done)

    def _result_tokens(self) -> list[SSAValue]:
        return [self._body.control_of(self._values[result]) for result in self._plan.results]

    def _imply_done(self, results: Sequence[SSAValue]) -> bool:
        plan, awaited = self._plan, 0
        if plan.conditional_controls or (plan.results_carry_effects and len(results) < len(plan.results)):
            return False
        if self._controls and all(isinstance(result, BlockArgument) for result in results):
            return False
        for result in results:
            awaited |= plan.awaited_by(result)
        return not (plan.effect_bits | self._at_least[Hazard.READ]) & ~awaited

    def leave_stand_in(self) -> None:
        """One node with the call's name gives its results."""
        self._stand_in([] if self._imply_done(self._plan.results) else self._done)

    def _stand_in(self, controls: Sequence[SSAValue]) -> None:
        call, results = self._call, self._plan.results
        dtypes = [spec.dtype for spec in self._plan.function.signature.outputs]
        op_type = copy_op_for(len(results))
        stand_in = self._body.add(
            op_type,
            [[self._values[result] for result in results]] if results else [],
            {"T": dtypes if len(results) > 1 else dtypes[0]} if results else {},
            name=f"{self._prefix}/{op_type}",
            controls=controls,
            before=call,
        )
        self._body.replace(call, stand_in)

    def forward_results(self) -> None:
        """The call's users take the results from where they are computed."""
        body, call, plan = self._body, self._call, self._plan
        for output, result, spec in zip(
            call.outputs, plan.results, plan.function.signature.outputs, strict=True
        ):
            if output.first_use is not None:
                value = self._values[result]
                controls = [] if self._imply_done([result]) else self._done_as_one
                if controls or is_reference(value):
                    value = self._identity(value, spec.dtype, spec.name, controls)
                body.redirect(output, value)
        if call.control.first_use is not None:
            tokens = [*self._result_tokens(), *([] if self._imply_done(plan.results) else self._done)]
            # A control result needs a node of its own.
            is_direct = len(tokens) == 1 and not body.is_pinned(call)
            body.redirect(call.control, tokens[0] if is_direct else self._add("NoOp", "done", tokens))
        body.erase([call])


class LoweredSite(StrictSite):
    """A call that TensorFlow is sure to inline: each result waits only for what it uses. See `ir/tokens.py`."""

    @cached_property
    def _done(self) -> list[SSAValue]:
        return [*(self._values[token] for token in self._plan.function.return_op.controls), *self._controls]

    def leave_stand_in(self) -> None:
        """Only a fetch or a feed goes through it, since it waits for everything."""
        self._redirect_users()
        self._stand_in(self._done)

    def forward_results(self) -> None:
        self._redirect_users()
        self._body.erase([self._call])

    def _redirect_users(self) -> None:
        body, call, plan = self._body, self._call, self._plan
        specs = plan.function.signature.outputs
        for output, result, spec in zip(call.outputs, plan.results, specs, strict=True):
            if output.first_use is not None and not body.is_fed(output):
                value = self._values[result]
                controls = self._controls if isinstance(result, BlockArgument) else ()
                if controls or is_reference(value):
                    value = self._identity(value, spec.dtype, spec.name, controls)
                body.redirect(output, value)
        if call.control.first_use is not None:
            body.redirect(call.control, self._add("NoOp", "done", self._done))
