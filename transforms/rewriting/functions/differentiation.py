"""Makes the function that a SymbolicGradient node stands for, in reverse mode."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.copying import copy_ops, place_beside
from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.malformed import malformed_names
from tfg_dialect.ir.module import function_named
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter, ReturnOp
from tfg_dialect.ir.order import reachable, topological_order
from tfg_dialect.ir.types import dtype_of, tensor_type
from tfg_dialect.ir.uses import predecessors, producer, users
from tfg_dialect.ir.verifier import verify_dialect_op
from tfg_dialect.semantics.analysis.calls import resolve_call
from tfg_dialect.semantics.analysis.hazards import Hazard
from tfg_dialect.transforms.rewriting.functions import gradient_rules as gradient_rules
from tfg_dialect.transforms.rewriting.functions.backward import RULES, Backward, Gradients
from tfg_dialect.transforms.rewriting.functions.nested_inlining import NestedInliner

__all__ = ["differentiate"]


def differentiate(function: FuncOp, module: ModuleOp, inliner: NestedInliner) -> FuncOp:
    """From the arguments of a concrete function and the gradients of its results, those of its arguments.

    The new function is not added to the module. A `TfgError` says why there is none.
    """
    arguments, count = function.arguments, len(function.arguments)
    for parameter in [*arguments, *function.returns]:
        if (dtype := dtype_of(parameter.type)) is None or not dtype.is_numeric:
            raise TfgError(f"'{parameter.name}' of {function.describe()} is not made of numbers")
    if malformed := malformed_names(module).intersection(node.node_name for node in function.nodes):
        raise TfgError(f"node '{min(malformed)}' of {function.describe()} does not match its signature")
    names = NameScope([*(p.name for p in arguments), *(node.node_name for node in function.nodes)])

    def gradient_of(parameter: Parameter) -> Parameter:
        return Parameter.of(names.fresh(f"d_{parameter.name}"), tensor_type(dtype_of(parameter.type)))

    result = FuncOp(
        f"gradient of {function.sym_name}",
        [*arguments, *map(gradient_of, function.returns)],
        [*map(gradient_of, arguments)],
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

    seeds = zip(forward_end.values, result.argument_values[count:], strict=True)
    sweep = _Sweep(body, inliner, result.argument_values[:count], list(seeds))
    with within(function.describe()):
        gradients = sweep.run()
    result.block.erase_op(forward_end)
    result.block.add_op(ReturnOp(gradients))
    effects = [node for node in body.nodes if inliner.hazards.of(node) >= Hazard.WRITE]
    needed = reachable([result.return_op, *effects], predecessors)
    body.erase(node for node in body.nodes if node not in needed)
    verify_dialect_op(result)
    return result


class _Sweep:
    def __init__(
        self,
        body: Body,
        inliner: NestedInliner,
        arguments: tuple[SSAValue, ...],
        seeds: list[tuple[SSAValue, SSAValue]],
    ) -> None:
        self._body, self._inliner, self._arguments = body, inliner, arguments
        self._terms: dict[SSAValue, list[SSAValue]] = {}
        for value, gradient in seeds:
            self._terms.setdefault(value, []).append(gradient)

    def _total(self, g: Backward, value: SSAValue) -> SSAValue:
        terms = self._terms.get(value, [])
        return g.ZerosLike(value) if not terms else terms[0] if len(terms) == 1 else g.AddN(terms)

    def run(self) -> list[SSAValue]:
        def consumers(op: Operation) -> list[Operation]:
            outputs = op.outputs if isinstance(op, NodeOp) else op.results
            return [user for output in outputs for user in users(output)]

        varying = reachable((user for value in self._arguments for user in users(value)), consumers)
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
                if dtype_of(gradient) != dtype_of(value):
                    raise TfgError(f"its gradient is {dtype_of(gradient)} for an input of {dtype_of(value)}")
                self._terms.setdefault(value, []).append(gradient)

    def _apply_rule(self, g: Backward, node: NodeOp) -> Gradients:
        dtypes = [dtype_of(value) for value in (*node.inputs, *node.outputs)]
        call = resolve_call(node)
        custom = self._inliner.gradients.get(call.function.sym_name if call else node.op_type)
        if custom is None:
            if node.op_type not in RULES:
                reason = self._inliner.obstacle(node, call.function) if call else None
                raise TfgError(reason or f"there is no gradient rule for {node.op_type}")
            is_built_in = RULES[node.op_type].__module__ == gradient_rules.__name__
            if any(dtype is None or (is_built_in and dtype.is_complex) for dtype in dtypes):
                raise TfgError("its gradient rule is for real numbers")
        totals = [self._total(g, output) for output in node.outputs]
        if custom is None:
            return RULES[node.op_type](g, node, *totals)
        declared = function_named(self._body.module, custom).signature.attrs
        given = call.attributes if call else node.explicit_attributes
        attrs = {name: value for name, value in given.items() if name in declared}
        return g.node(custom, *node.inputs, *totals, **attrs).outputs
