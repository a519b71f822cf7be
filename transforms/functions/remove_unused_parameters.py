from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import attr_of_kind
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.marks import DO_NOT_REMOVE, LOWER_CONTROL_FLOW, interface_mark
from tfg_dialect.ir.module import functions_of
from tfg_dialect.ir.node import FULL_TYPE, NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import BatchesCalls, While
from tfg_dialect.ir.types import CONTROL
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.handle_flows import Callee, callees_of
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.kernel_state import functions_with_shared_state
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.functions.function_copies import FunctionCopies
from tfg_dialect.transforms.rewriting.functions.parameters import remove_arguments, remove_outputs
from tfg_dialect.xdsl_internals import operands_of

__all__ = ["RemoveUnusedParameters"]


@dataclass(frozen=True)
class RemoveUnusedParameters(TfgPass):
    """Removes unused arguments and results of calls and branches, and unused loop variables.

    The node gets copies of its functions, named `<f>_trimmed_<n>`. Side effects still run, and a removed
    input that ordered a side effect becomes a control edge. A fetched or fed node keeps its outputs.

    Functions that have a custom gradient, or that a SavedModel's object graph uses, are left unchanged. A
    loop from TensorFlow 2 keeps its first two variables, because converters expect the counter there.
    """

    name = "tfg-remove-unused-parameters"
    forms = Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        if not (functions := functions_of(module)):
            return False
        pinned = stated_interface(module).functions
        trainable = reachable_functions(module, [functions[name] for name in pinned]).union(pinned)
        copies, hazards, changed = (
            FunctionCopies(module, "_trimmed_"),
            analyses_of(module).get(Hazards),
            False,
        )
        shared = functions_with_shared_state(module)
        for op in copies.bodies():
            if not (isinstance(op, FuncOp) and op.sym_name in trainable):
                body = Body(op)
                for node in body.nodes:
                    # The inputs of a BatchFunction decide its batches, whether or not its function uses them.
                    is_kept = is_malformed(node) or node.has_trait(BatchesCalls)
                    callees = None if is_kept else callees_of(node, module)
                    if callees and shared.isdisjoint(callee.function.sym_name for callee in callees):
                        _Trimming(node, callees, body, hazards).run(copies)
                changed |= body.changed
        copies.remove_superseded()
        return changed


class _Needs:
    """Grows the part of a function that must stay."""

    def __init__(self, function: FuncOp, hazards: Hazards) -> None:
        self.ops: set[Operation] = set()
        self.arguments: set[int] = set()
        self._results = function.return_op.values
        effects = [
            node.control
            for node in function.nodes
            if hazards.of(node) >= Hazard.WRITE or DO_NOT_REMOVE in node.attributes
        ]
        ordering = [value for value in self._results if hazards.behind(value) >= Hazard.WRITE]
        self._add([*effects, *ordering, *function.return_op.controls])

    def add_results(self, indices: Collection[int]) -> set[int]:
        """Returns the arguments that are needed only now."""
        return self._add([self._results[index] for index in indices])

    def _add(self, values: Sequence[SSAValue]) -> set[int]:
        roots = [
            value.owner
            for value in values
            if isinstance(value.owner, Operation) and value.owner not in self.ops
        ]
        found = reachable(roots, lambda op: (source for source in predecessors(op) if source not in self.ops))
        used = [*values, *(operand for op in found for operand in operands_of(op))]
        new = {value.index // 2 for value in used if isinstance(value, BlockArgument)} - self.arguments
        self.ops |= found
        self.arguments |= new
        return new


class _Trimming:
    def __init__(self, node: NodeOp, callees: list[Callee], body: Body, hazards: Hazards) -> None:
        self._node, self._callees, self._body, self._hazards = node, callees, body, hazards
        self._is_loop, self._first = node.has_trait(While), callees[0].first_input

    def run(self, copies: FunctionCopies) -> None:
        node, outputs = self._node, self._node.outputs
        counts = {len(c.function.function_type.outputs) for c in self._callees if c.key != "cond"}
        is_plain = all(
            c.key and not c.function.gradient and not interface_mark(c.function) for c in self._callees
        )
        if not is_plain or counts != {len(outputs)} or (self._is_loop and len(outputs) != len(node.inputs)):
            return
        arguments, results = self._needed()
        if len(arguments) == len(node.inputs) - self._first and len(results) == len(outputs):
            return
        attributes = dict(node.attributes)
        for callee in self._callees:
            kept = range(len(callee.function.function_type.outputs)) if callee.key == "cond" else results
            old = attributes[callee.key]
            reference = old.data[callee.position or 0] if isinstance(old, ArrayAttr) else old
            assert isinstance(reference, FuncAttr)
            new = copies.edited(
                reference,
                callee.function,
                (*arguments, None, *kept),
                lambda f, k=kept: self._trim(f, arguments, k),
            )
            if isinstance(old, ArrayAttr):
                new = ArrayAttr(new if index == callee.position else item for index, item in enumerate(old))
            attributes[callee.key] = new
        self._rebuild(attributes, arguments, results)

    def _needed(self) -> tuple[list[int], list[int]]:
        node = self._node
        keeps_all = not isinstance(self._body.op, FuncOp) and self._body.is_pinned(node)
        results = {value.index for value in node.outputs if keeps_all or value.first_use is not None}
        if asks_for_lowering(node):
            results |= self._ordering_results()
        needs = {callee: _Needs(callee.function, self._hazards) for callee in self._callees}
        for callee, need in needs.items():
            need.add_results(
                range(len(callee.function.function_type.outputs)) if callee.key == "cond" else results
            )
        arguments = set[int]().union(*(need.arguments for need in needs.values()))
        if not self._is_loop:
            return sorted(arguments), sorted(results)
        has_counter = LOWER_CONTROL_FLOW in node.attributes or "_num_original_outputs" in node.attributes
        pending = arguments = arguments | results | set(range(min(2 * has_counter, len(node.outputs))))
        step = next(need for callee, need in needs.items() if callee.key == "body")
        while pending:
            pending = step.add_results(pending) - arguments
            arguments = arguments | pending
        kept = sorted(arguments) or list(range(len(node.outputs)))
        return kept, kept

    def _ordering_results(self) -> set[int]:
        """Those that a lowered node keeps. As control results they would run whenever its token is awaited."""
        node, behind = self._node, self._hazards.behind
        yielded = [c.function.return_op.values for c in self._callees if c.key != "cond"]
        # The token of a loop waits for all its variables.
        is_awaited = self._is_loop and node.control.first_use is not None
        least = Hazard.READ if is_awaited else Hazard.WRITE
        lists = [*yielded, node.inputs] if is_awaited else yielded
        return {index for values in lists for index, value in enumerate(values) if behind(value) >= least}

    def _trim(self, function: FuncOp, arguments: Collection[int], results: Collection[int]) -> None:
        needs = _Needs(function, self._hazards)
        needs.add_results(results)
        remove_outputs(function, set(range(len(function.function_type.outputs))) - set(results))
        ops = needs.ops | reachable([function.return_op], predecessors)
        Body(function).erase(node for node in function.nodes if node not in ops)
        remove_arguments(function, set(range(len(function.argument_values))) - set(arguments))

    def _rebuild(self, attributes: dict[str, Attribute], arguments: list[int], results: list[int]) -> None:
        node, body = self._node, self._body
        inputs, outputs, kept = (
            node.inputs,
            node.outputs,
            [*range(self._first), *(i + self._first for i in arguments)],
        )
        for key, indices, count in [
            ("T" if self._is_loop else "Tin", arguments, len(inputs) - self._first),
            *((key, results, len(outputs)) for key in ("Tout", "output_shapes", "_output_shapes")),
        ]:
            if isinstance(listed := attributes.get(key), ArrayAttr) and len(listed) == count:
                attributes[key] = ArrayAttr(listed.data[index] for index in indices)
        attributes.pop(FULL_TYPE, None)
        if read_only := attr_of_kind(node, "_read_only_resource_inputs", "list(int)"):
            attributes["_read_only_resource_inputs"] = to_attribute(
                [kept.index(i) for i in read_only if i in kept]
            )
        if (original := attr_of_kind(node, "_num_original_outputs", "int")) is not None:
            attributes["_num_original_outputs"] = to_attribute(sum(index < original for index in results))
        # The node's own effects must still follow those behind an input that it no longer takes.
        orders = self._hazards.of(node) > Hazard.NONE and isinstance(body.op, FuncOp)
        dropped = [inputs[index] for index in sorted(set(range(len(inputs))) - set(kept))]
        if self._hazards.runtime.is_lowered(node):  # It never waited for an input that it did not use.
            dropped = []
        tokens = [
            body.control_of(value) for value in dropped if orders or self._hazards.behind(value) > Hazard.NONE
        ]
        new = type(node)([*(outputs[index].type for index in results), CONTROL], attributes)
        new.node_name = body.fresh_name(node.node_name or node.op_type)
        new.connect([*(inputs[index] for index in kept), *dict.fromkeys(tokens)])
        body.insert(new, before=node)
        for position, index in enumerate(results):
            body.redirect(outputs[index], new.results[position])
        body.replace(node, new)
