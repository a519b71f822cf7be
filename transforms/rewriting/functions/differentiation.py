"""Makes the function that a SymbolicGradient node stands for, in reverse mode."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.editing.copying import copy_ops, place_beside
from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.module import function_named
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter, ReturnOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.traits import Forwards, ResourceVariable
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import predecessors, producer, users
from tfg_dialect.ir.verifier.malformed import is_malformed
from tfg_dialect.ir.verifier.ops import verify_dialect_op
from tfg_dialect.semantics.analysis.calls import resolve_call
from tfg_dialect.semantics.analysis.hazards import Hazard
from tfg_dialect.semantics.ops.core.builders import Backward, Gradients
from tfg_dialect.semantics.ops.core.gradients import apply_gradient_rule
from tfg_dialect.semantics.ops.core.record_table import record_of
from tfg_dialect.transforms.rewriting.decomposing import Decomposer
from tfg_dialect.transforms.rewriting.functions.nested_inlining import NestedInliner

__all__ = ["differentiate"]


def differentiate(
    function: FuncOp, wanted: Sequence[DType | None], module: ModuleOp, inliner: NestedInliner
) -> FuncOp:
    """From the arguments of a concrete function and the gradients of its results, those of its arguments.

    The gradient of a resource variable is that of its value. A handle's type does not tell the type of that
    value, so it is taken from `wanted`, which has the type that the caller expects of each gradient.

    The new function is not added to the module. A `TfgError` says why there is none.
    """
    arguments, count = function.arguments, len(function.arguments)
    if len(wanted) != count:
        raise TfgError(f"{function.describe()} has {count} arguments, not {len(wanted)}")
    dtypes = [
        held if dtype_of(parameter.type) is DType.RESOURCE else dtype_of(parameter.type)
        for parameter, held in zip(arguments, wanted, strict=True)
    ]
    result_dtypes = [dtype_of(parameter.type) for parameter in function.returns]
    for parameter, dtype in zip([*arguments, *function.returns], [*dtypes, *result_dtypes], strict=True):
        if dtype is None or not dtype.is_numeric:
            raise TfgError(f"'{parameter.name}' of {function.describe()} does not have a numeric type")
    if malformed := [node.node_name for node in function.nodes if is_malformed(node)]:
        raise TfgError(f"node '{min(malformed)}' of {function.describe()} does not match its signature")
    names = NameScope([*(p.name for p in arguments), *(node.node_name for node in function.nodes)])

    def gradient_of(parameter: Parameter, dtype: DType | None) -> Parameter:
        return Parameter.of(names.fresh(f"d_{parameter.name}"), tensor_type(dtype))

    result = FuncOp(
        f"gradient of {function.sym_name}",
        [*arguments, *map(gradient_of, function.returns, result_dtypes)],
        [*map(gradient_of, arguments, dtypes)],
    )
    result.attributes = dict(function.attributes)
    place_beside(result, module)
    values: dict[SSAValue, SSAValue] = dict(zip(function.block.args, result.block.args, strict=False))
    result.block.add_ops(copy_ops(function.block.ops, values))
    forward_end = ReturnOp([values[value] for value in function.return_op.values])
    result.block.add_op(forward_end)
    body = Body(result)
    # Differentiating each callee by itself would compute the forward pass again at every level.
    inliner.inline_calls(body, is_differentiated=True)

    undecomposed = _decompose_ops_without_rules(body, inliner, result.argument_values[:count])

    seeds = zip(forward_end.values, result.argument_values[count:], strict=True)
    typed_arguments = dict[SSAValue, DType | None](zip(result.argument_values[:count], dtypes, strict=True))
    sweep = _Sweep(body, inliner, typed_arguments, list(seeds), undecomposed)
    with within(function.describe()):
        gradients = sweep.run()
    result.block.erase_op(forward_end)
    result.block.add_op(ReturnOp(gradients))
    effects = [node for node in body.nodes if inliner.hazards.of(node) >= Hazard.WRITE]
    needed = reachable([result.return_op, *effects], predecessors)
    body.erase(node for node in body.nodes if node not in needed)
    verify_dialect_op(result)
    return result


def _varying(arguments: Sequence[SSAValue]) -> set[Operation]:
    """The ops whose data depends on the arguments."""

    def consumers(op: Operation) -> list[Operation]:
        outputs = op.outputs if isinstance(op, NodeOp) else op.results
        return [user for output in outputs for user in users(output)]

    return reachable((user for value in arguments for user in users(value)), consumers)


def _decompose_ops_without_rules(
    body: Body, inliner: NestedInliner, arguments: Sequence[SSAValue]
) -> dict[NodeOp, str]:
    """Returns the nodes whose decomposition cannot be used, and why."""
    decomposer = Decomposer(
        body.module, lambda record: record.gradient is None and record.name not in inliner.gradients
    )
    failures: dict[NodeOp, str] = {}
    candidates = [node for node in body.nodes if decomposer.wants(node)]
    varying = _varying(arguments) if candidates else ()
    for node in [node for node in candidates if node in varying]:
        try:
            decomposer.decompose(node, body)
        except TfgError as error:
            failures[node] = str(error)
    return failures


class _Sweep:
    def __init__(
        self,
        body: Body,
        inliner: NestedInliner,
        arguments: Mapping[SSAValue, DType | None],
        seeds: list[tuple[SSAValue, SSAValue]],
        undecomposed: dict[NodeOp, str],
    ) -> None:
        """`arguments` has the type of each argument's gradient."""
        self._undecomposed = undecomposed
        self._body, self._inliner, self._arguments = body, inliner, arguments
        self._terms: dict[SSAValue, list[SSAValue]] = {}
        for value, gradient in seeds:
            self._terms.setdefault(value, []).append(gradient)

    def _total(self, g: Backward, value: SSAValue) -> SSAValue:
        if terms := self._terms.get(value):
            return terms[0] if len(terms) == 1 else g.AddN(terms)
        if dtype_of(value) is DType.RESOURCE:
            value = g.ReadVariableOp(value, dtype=self._gradient_dtype(value))
        return g.ZerosLike(value)

    def _gradient_dtype(self, value: SSAValue) -> DType | None:
        if (dtype := dtype_of(value)) is not DType.RESOURCE:
            return dtype and dtype.base
        while (node := producer(value)) is not None and node.has_trait(Forwards):
            value = node.inputs[node.outputs.index(value)]
        if value in self._arguments:
            return self._arguments[value]
        if node is None or not node.has_trait(ResourceVariable):
            raise TfgError("it uses a resource that is not known to be a variable")
        return node.attr("dtype")

    def run(self) -> list[SSAValue]:
        varying = _varying(list(self._arguments))
        for op in reversed(topological_order(self._body.op.block)):
            if op not in varying or not any(result in self._terms for result in op.results):
                continue
            node = op if isinstance(op, NodeOp) else producer(op.results[0])
            if node is None or node.layout.outputs is None:
                raise TfgError(f"the outputs of {node.describe() if node else 'an argument'} are not known")
            with within(node.describe()):
                self._propagate(node)
        return [self._total(Backward(self._body, "gradients"), value) for value in self._arguments]

    def _propagate(self, node: NodeOp) -> None:
        g = Backward(self._body, f"gradients/{node.node_name or node.op_type}")
        gradients = self._apply_rule(g, node)
        if len(gradients) != len(node.inputs):
            raise TfgError(f"its gradient has {len(gradients)} results for {len(node.inputs)} inputs")
        for value, gradient in zip(node.inputs, gradients, strict=True):
            if gradient is not None:
                if dtype_of(gradient) != (expected := self._gradient_dtype(value)):
                    raise TfgError(f"its gradient is {dtype_of(gradient)} for an input of {expected}")
                self._terms.setdefault(value, []).append(gradient)

    def _apply_rule(self, g: Backward, node: NodeOp) -> Gradients:
        dtypes = [dtype_of(value) for value in (*node.inputs, *node.outputs)]
        call = resolve_call(node)
        custom = self._inliner.gradients.get(call.function.sym_name if call else node.op_type)
        if custom is None:
            record = record_of(node.op_type, node.signature)
            if record is None or record.gradient is None:
                reason = self._inliner.obstacle(node, call.function) if call else self._undecomposed.get(node)
                raise TfgError(reason or f"there is no gradient rule for {node.op_type}")
            if any(dtype is None or (dtype.is_complex and not record.complex_gradient) for dtype in dtypes):
                raise TfgError("its gradient rule supports only real numbers")
            return apply_gradient_rule(record.gradient, g, node, [self._total(g, y) for y in node.outputs])
        totals = [self._total(g, output) for output in node.outputs]
        declared = function_named(self._body.module, custom).signature.attrs
        given = call.attributes if call else node.explicit_attributes
        attrs = {name: value for name, value in given.items() if name in declared}
        return g.node(custom, *node.inputs, *totals, **attrs).outputs
