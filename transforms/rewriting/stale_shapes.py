"""What follows when a tensor gets another shape: the shapes stated after it no longer hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, reduce

from xdsl.dialects.builtin import ArrayAttr, ModuleOp, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Operation, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG
from tfg_dialect.forms.consolidation import REGENERATE
from tfg_dialect.ir.attribute_kinds import attr_of_kind, declared_shape
from tfg_dialect.ir.attributes import ShapeAttr
from tfg_dialect.ir.marks import interface_mark
from tfg_dialect.ir.module import find_graph, functions_of, graph_of, located
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.regions import data_arguments, nested_nodes
from tfg_dialect.ir.traits import AssignsVariable, Branching, ResourceVariable, While
from tfg_dialect.ir.types import Shape
from tfg_dialect.ir.uses import holder_in, producer
from tfg_dialect.model.interface import Port, restate_ports
from tfg_dialect.semantics.analysis.calls import reachable_functions, referenced_names
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.semantics.analysis.shape_contexts import Context
from tfg_dialect.semantics.analysis.shapes import ShapeAnalysis
from tfg_dialect.semantics.ops.shape_support.lattice import join, merge_partial
from tfg_dialect.semantics.ops.shape_support.tensor_info import UNKNOWN
from tfg_dialect.xdsl_internals import set_type

__all__ = ["drop_refuted_shapes", "forget_shapes_after", "warn_of_contradictions"]

_MAX_WARNINGS = 3


def forget_shapes_after(sources: Iterable[NodeOp], module: ModuleOp) -> None:
    """Drops the stated shapes of some nodes of the graph, of all that they feed, and of what that calls."""

    def consumers(op: Operation) -> Iterable[Operation]:
        outputs = op.outputs if isinstance(op, NodeOp) else ()
        return (holder_in(op.parent, use.operation) for value in outputs for use in value.uses)

    affected = [op for op in reachable(list[Operation](sources), consumers) if isinstance(op, NodeOp)]
    nodes = [node for op in affected for node in dict.fromkeys([op, *nested_nodes(op)])]
    functions = functions_of(module)
    names = {name for node in nodes for name in referenced_names(node) if name in functions}
    names |= reachable_functions(module, [functions[name] for name in names])
    called = [function for name, function in functions.items() if name in names]
    for function in called:
        nodes += nested_nodes(function)
        _forget_parameter_shapes(function)
    for node in nodes:
        _forget_node_shapes(node)
    _restate_outputs({node.node_name for node in affected}, module)
    if swappable := [*filter(interface_mark, called)]:
        calls = defaultdict[Operation, list[Context]](list)
        for caller in analyses_of(module).get(ShapeAnalysis).contexts:
            for context in caller.called:
                calls[context.body].append(context)
        for function in filter(calls.__contains__, swappable):
            _restate_function(function, calls[function])


def _restate_function(function: FuncOp, calls: list[Context]) -> None:
    """A converter goes by these shapes to put its own op in the function's place. LiteRT crashes without them."""

    def stated(values: Iterable[SSAValue]) -> ArrayAttr[ShapeAttr]:
        infos = ([call.infos.get(value, UNKNOWN) for call in calls] for value in values)
        return ArrayAttr(ShapeAttr.of(reduce(join, found).static_shape) for found in infos)

    function.attributes["tf._input_shapes"] = stated(function.argument_values)
    for node in nested_nodes(function):
        if "output_shapes" in node.attributes and _has_functions(node):
            node.attributes["output_shapes"] = stated(node.outputs)


def _has_functions(node: NodeOp) -> bool:
    return node.has_trait(Branching) or node.has_trait(While) or bool(node.regions)


def _restate_outputs(changed: set[str], module: ModuleOp) -> None:
    """`tf.saved_model.load` refuses a signature whose stated results the graph contradicts."""
    body = Body(graph_of(module))

    def restated(port: Port) -> Port:
        if port.shape is None or port.tensor.node not in changed:
            return port
        info = analyses_of(module).get(ShapeAnalysis).info(body.value(port.tensor))
        return replace(port, shape=info.static_shape)

    restate_ports(module, fetch=restated)


def _unranked(type_: Attribute) -> Attribute:
    return UnrankedTensorType(type_.element_type) if isinstance(type_, TensorType) else type_


def _forget_types(values: Iterable[SSAValue]) -> None:
    for value in values:
        set_type(value, _unranked(value.type))


def _forget_node_shapes(node: NodeOp) -> None:
    node.attributes.pop("_output_shapes", None)
    node.attributes.pop(REGENERATE, None)
    stated = node.attributes.get("output_shapes")
    if isinstance(stated, ArrayAttr) and _has_functions(node):
        node.attributes["output_shapes"] = ArrayAttr(ShapeAttr(None) for _ in stated)
    _forget_types([*node.outputs, *(v for region in node.regions for v in data_arguments(region.block))])


def _forget_parameter_shapes(function: FuncOp) -> None:
    def without_shape(parameter: Parameter) -> Parameter:
        kept = {key: value for key, value in parameter.attributes.items() if key != "tf._output_shapes"}
        return Parameter(_unranked(parameter.type), kept)

    function.attributes.pop("tf._input_shapes", None)
    _forget_types(function.argument_values)
    function.set_parameters(
        [*map(without_shape, function.arguments)], [*map(without_shape, function.returns)]
    )


def drop_refuted_shapes(module: ModuleOp) -> None:
    """A wrong hint is harmless until a rewrite lets TensorFlow's importer see that it is wrong."""
    graph, shapes = find_graph(module), cache(lambda: analyses_of(module).get(ShapeAnalysis))

    def is_refuted(stated: Shape, value: SSAValue) -> bool:
        try:
            merge_partial(stated, None if stated is None else shapes().info(value).static_shape)
        except ValueError:
            return True
        return False

    for node in graph.nodes if graph else ():
        if any(map(is_refuted, attr_of_kind(node, "_output_shapes", "list(shape)") or (), node.outputs)):
            del node.attributes["_output_shapes"]
        if node.has_trait(AssignsVariable) and len(node.inputs) == 2:
            variable = producer(node.inputs[0])
            is_handle = variable is not None and variable.has_trait(ResourceVariable)
            if is_handle and variable and is_refuted(declared_shape(variable), node.inputs[1]):
                variable.set_attr("shape", ShapeAttr(None))


def warn_of_contradictions(module: ModuleOp) -> None:
    """Names the nodes that cannot succeed on the shapes of the feeds."""
    contradictions = [*ShapeAnalysis(module).contradictions.items()]
    for node, reason in contradictions[:_MAX_WARNINGS]:
        remedy = "; for another batch size, see tfg-set-batch-size" if node.op_type == "Reshape" else ""
        LOG.warning("%s: it always fails with the shapes of the feeds: %s%s", located(node), reason, remedy)
    if (more := len(contradictions) - _MAX_WARNINGS) > 0:
        LOG.warning("%d more nodes always fail; tfg-shape-inference lists them all", more)
