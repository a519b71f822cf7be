from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.tokens import asks_for_lowering
from tfg_dialect.ir.traits import Branching, While
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.semantics.analysis.constants import lasting_constant_of
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.loops import LoopInvariance
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.constant_replacement import replace_by_constant
from tfg_dialect.transforms.rewriting.functions.function_copies import FunctionCopies
from tfg_dialect.transforms.rewriting.remarks import remark
from tfg_dialect.xdsl_internals import set_operand

__all__ = ["PropagateConst"]


@dataclass(frozen=True)
class PropagateConst(TfgPass):
    """Copies the constant inputs of If, Case and While into their functions.

    A constant is followed through Identity nodes and through loops that do not change it, but never through a
    feed. It is copied into a While only if the loop does not change it. It then also replaces the
    corresponding result of the loop. The users of that result still wait for the loop if side effects or dead
    values depend on it.

    Function signatures do not change. The node gets a copy of its function named `<f>_const_<n>`, and the
    original is removed if nothing else needs it.
    """

    name = "tfg-propagate-const"
    forms = Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        propagation = _Propagation(module)
        return propagation.copies.visit_nodes(propagation.visit)


class _Propagation:
    def __init__(self, module: ModuleOp) -> None:
        self.copies = FunctionCopies(module, "_const_")
        self._loops, self._hazards = analyses_of(module).get(LoopInvariance), analyses_of(module).get(Hazards)
        self._effects = analyses_of(module).get(Effects)

    def visit(self, node: NodeOp, body: Body) -> None:
        if node.has_trait(Branching):
            arguments = node.inputs[1:]
            constants = self._constants(arguments, range(len(arguments)), body)
            for key in ("then_branch", "else_branch", "branches"):
                self._enter(node, key, len(arguments), constants, body)
        elif node.has_trait(While):
            constants = self._constants(node.inputs, self._loops.invariants(node), body)
            for key in ("cond", "body"):
                self._enter(node, key, len(node.inputs), constants, body)
            for index, output in enumerate(node.outputs):
                if index in constants and output.first_use is not None and not body.is_fed(output):
                    replace_by_constant(output, constants[index], body, self._hazards)

    def _constants(
        self, values: Sequence[SSAValue], indices: Collection[int], body: Body
    ) -> dict[int, TensorAttr]:
        found = {
            i: lasting_constant_of(self._loops.source(v, body), body, self._effects)
            for i, v in enumerate(values)
            if i in indices
        }
        return {
            i: tensor for i, tensor in found.items() if tensor is not None and tensor.dtype != DType.RESOURCE
        }

    def _enter(
        self, node: NodeOp, key: str, arity: int, constants: Mapping[int, TensorAttr], body: Body
    ) -> None:
        """Rewrites the function, or the list of them, in one attribute."""

        def rewritten(reference: Attribute) -> Attribute:
            function = self._loops.function(reference)
            if (
                function is None
                or not isinstance(reference, FuncAttr)
                or len(function.argument_values) != arity
            ):
                remark(
                    node,
                    f"its function '{key}' is missing, cannot be instantiated, or does not fit its inputs",
                )
                return reference
            is_loop_body, arguments = key == "body", function.argument_values
            used = {
                index: tensor
                for index, tensor in constants.items()
                if dtype_of(arguments[index]) == tensor.dtype and _is_used(function, index, is_loop_body)
            }
            if asks_for_lowering(node):  # It would no longer wait for what lies behind such an input.
                passed = node.inputs[-arity:]
                used = {i: tensor for i, tensor in used.items() if not self._hazards.behind(passed[i])}
            if not used:
                return reference
            edit_key = (is_loop_body, frozenset(used.items()))
            return self.copies.edited(
                reference, function, edit_key, lambda f: self._bind(f, used, is_loop_body)
            )

        if constants and (old := node.attributes.get(key)) is not None:
            new = ArrayAttr(map(rewritten, old)) if isinstance(old, ArrayAttr) else rewritten(old)
            if new != old:
                node.attributes[key] = new
                body.mark_modified(node)

    def _bind(self, function: FuncOp, constants: Mapping[int, TensorAttr], is_loop_body: bool) -> None:
        body, end, arguments = Body(function), function.return_op, function.argument_values
        for index, tensor in constants.items():
            replace_by_constant(arguments[index], tensor, body, self._hazards)
            # Handing the argument on keeps the loop visibly invariant. A result that orders effects must stay.
            if is_loop_body and self._hazards.behind(end.operands[index]) == Hazard.NONE:
                set_operand(end, index, arguments[index])


def _is_used(function: FuncOp, index: int, is_loop_body: bool) -> bool:
    """Handing an argument on to the next iteration is no use of it."""
    handed_on = (function.return_op, index) if is_loop_body else None
    return any((use.operation, use.index) != handed_on for use in function.block.args[2 * index].uses)
