from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import OpResult, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import While
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import producer
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.semantics.analysis.constants import constant_of
from tfg_dialect.semantics.analysis.hazards import Hazards
from tfg_dialect.semantics.analysis.loops import LoopInvariance
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.constant_replacement import replace_by_constant
from tfg_dialect.transforms.rewriting.functions.function_copies import FunctionCopies

__all__ = ["TensorListConst"]


@dataclass(frozen=True)
class TensorListConst(TfgPass):
    """Replaces the values that a backward loop pops from a list with the constant that was pushed.

    The gradient of a While loop passes values from the forward loop to the backward loop in tensor lists. The
    pass applies if such a list starts empty, the forward loop only pushes one constant onto it, and the
    backward loop only pops from it. There must be no feed between the two loops.

    The pop itself is kept. The backward loop gets a copy of its body, named `<f>_tl_rewrite_<n>`.
    """

    name = "tfg-tensor-list-const"
    forms = Form.PLAIN

    def run(self, module: ModuleOp) -> bool:
        rewriting = _Rewriting(module)
        return rewriting.copies.visit_nodes(rewriting.visit)


class _Rewriting:
    def __init__(self, module: ModuleOp) -> None:
        self.copies = FunctionCopies(module, "_tl_rewrite_")
        self._loops, self._hazards = analyses_of(module).get(LoopInvariance), analyses_of(module).get(Hazards)
        self._editors: dict[FuncOp, Body] = {}

    def visit(self, backward: NodeOp, body: Body) -> None:
        reference, function = backward.attributes.get("body"), self._loop_body(backward)
        if function is None or not isinstance(reference, FuncAttr):
            return
        constants: dict[int, TensorAttr] = {}
        for index, value in enumerate(backward.inputs):
            popped, pushed = self._popped(function, index), self._only_element(value, body)
            if popped and pushed and popped.first_use is not None and dtype_of(popped) == pushed.dtype:
                constants[index] = pushed

        def edit(copy: FuncOp) -> None:
            editor = Body(copy)
            for index, tensor in constants.items():
                if (popped := self._popped(copy, index)) is not None:
                    replace_by_constant(popped, tensor, editor, self._hazards)

        if constants:
            backward.attributes["body"] = self.copies.edited(
                reference, function, frozenset(constants.items()), edit
            )
            body.mark_modified(backward)

    def _loop_body(self, node: NodeOp) -> FuncOp | None:
        is_loop = node.has_trait(While) and not is_malformed(node)
        return self._loops.function(node.attributes.get("body")) if is_loop else None

    def _only_step(self, function: FuncOp, index: int, op_type: str) -> NodeOp | None:
        """The node of `op_type`, if that is all that a loop body does to its list at `index`."""
        end = function.return_op
        if index >= min(len(function.function_type.outputs), len(function.block.args) // 2):
            return None
        result = self._loops.source(end.operands[index])
        step = producer(result)
        if step is None or step.op_type != op_type or len(step.inputs) != 2 or result is not step.results[0]:
            return None
        return step if self._loops.source(step.inputs[0]) is function.block.args[2 * index] else None

    def _popped(self, function: FuncOp, index: int) -> SSAValue | None:
        pop = self._only_step(function, index, "TensorListPopBack")
        return None if pop is None else pop.results[1]

    def _only_element(self, handle: SSAValue, body: Body) -> TensorAttr | None:
        """The constant that every element of a list equals."""
        filled = self._loops.source(handle, body)
        forward = filled.owner
        if not isinstance(filled, OpResult) or not isinstance(forward, NodeOp) or body.is_fed(filled):
            return None
        function = self._loop_body(forward)
        push = function and self._only_step(function, filled.index, "TensorListPushBack")
        if function is None or push is None:
            return None
        empty = self._loops.source(forward.operands[filled.index], body)
        if body.is_fed(empty) or getattr(producer(empty), "op_type", None) != "EmptyTensorList":
            return None
        if function not in self._editors:
            self._editors[function] = Body(function)
        return constant_of(self._loops.source(push.inputs[1]), self._editors[function])
