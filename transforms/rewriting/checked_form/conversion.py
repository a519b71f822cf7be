"""Traces a module's graph or its main function, and puts the checked form in the place of all that it holds."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute, SSAValue
from xdsl.traits import OpTrait

from tfg_dialect.dtypes import DType
from tfg_dialect.editing.body import Body
from tfg_dialect.errors import LOG, TfgError, some_of, within
from tfg_dialect.forms.checked_form import INITIAL_VALUE, MAIN, TENSOR, VARIABLE, main_function
from tfg_dialect.forms.obstacles import Obstacles
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.lookup import OP_LIST
from tfg_dialect.ir.module import bodies_of, find_graph, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, Parameter
from tfg_dialect.ir.tensor import TensorAttr
from tfg_dialect.ir.traits import Feedable, Variable
from tfg_dialect.ir.types import Shape, dtype_of, shape_of
from tfg_dialect.ir.uses import apparent_dtype
from tfg_dialect.model.interface import EntryPoint, Port, Role, stated_interface
from tfg_dialect.semantics.analysis.handle_flows import variable_identity
from tfg_dialect.semantics.ops.kernel_support.tables import Table
from tfg_dialect.semantics.ops.shape_support.static_shapes import completed_shape
from tfg_dialect.semantics.ops.shape_support.tensor_info import TensorInfo
from tfg_dialect.trampoline import complete
from tfg_dialect.transforms.rewriting.checked_form.emitting import Emitter, needed_by, type_of_tensor
from tfg_dialect.transforms.rewriting.checked_form.entry import fed_values, initial_values, ops_run_by
from tfg_dialect.transforms.rewriting.checked_form.guards import GuardingTracer
from tfg_dialect.transforms.rewriting.checked_form.rule_files import RULES
from tfg_dialect.transforms.rewriting.checked_form.trace import Tensor
from tfg_dialect.transforms.rewriting.checked_form.tracer import Callee, Frame, Tracer
from tfg_dialect.transforms.rewriting.checked_form.values import (
    Absent,
    KeepsLists,
    Resource,
    TableKey,
    Traced,
)
from tfg_dialect.transforms.rewriting.checked_form.variables import variable_of

__all__ = ["checked_function", "replace_content"]


@dataclass
class _Side:
    """The arguments or the results."""

    tensors: list[Tensor] = field(default_factory=list)
    parameters: list[Parameter] = field(default_factory=list)
    names: NameScope = field(default_factory=lambda: NameScope(()))

    def add(self, value: Traced, name: str, attributes: Mapping[str, Attribute]) -> None:
        if isinstance(value, Resource):
            raise TfgError(f"'{name}' is a handle, which cannot be a result; fetch the variable's value")
        if isinstance(value, Absent):
            if value.stand_in is None:
                raise TfgError(f"'{name}' never has a value: it is always dead")
            value = value.stand_in
        if not isinstance(value, Tensor):
            raise KeepsLists("it is fetched", culprit=name)
        self.tensors.append(value)
        named = {**attributes, "tfg.name": StringAttr(self.names.fresh(name))}
        self.parameters.append(Parameter(type_of_tensor(value), named))


def checked_function(
    module: ModuleOp,
    obstacles: Obstacles,
    is_weight: Callable[[NodeOp], bool] | None = None,
    *,
    keep_lists: bool = False,
    tables: Mapping[TableKey, Table | str] | None = None,
    unfolded: type[OpTrait] | None = None,
) -> FuncOp:
    """For a graph, the interface must start with its `sole_entry`. The function is valid unless `obstacles` grows.

    With `keep_lists` no tensor list becomes a tensor, even if its size is known. `tables` are the `table_contents`.
    Ops with the trait `unfolded` stay even if their inputs are constants.
    """

    def traced(*, keeps_lists: bool) -> FuncOp:
        tracer = GuardingTracer(
            module, RULES, is_weight, keeps_lists=keeps_lists, tables=tables or {}, unfolded=unfolded
        )
        return _Conversion(tracer, obstacles).function()

    if keep_lists:
        return traced(keeps_lists=True)
    try:
        return traced(keeps_lists=False)
    except KeepsLists as reason:
        obstacles.reason_for_lists = f"lists cannot become tensors because of '{reason.culprit}': {reason}"
        return traced(keeps_lists=True)


def replace_content(module: ModuleOp, function: FuncOp) -> None:
    """Only ops of other dialects stay. The interface and a model's other parts go, since they speak of the graph."""
    for op in bodies_of(module):
        op.detach()
        for inner in op.walk():
            inner.attributes = {}  # Cycles would keep the weights alive until the collector runs.
    module.body.block.add_op(function)
    module.attributes = {
        key: a for key, a in module.attributes.items() if key == OP_LIST or not key.startswith("tfg.")
    }


class _Conversion:
    def __init__(self, tracer: Tracer, obstacles: Obstacles) -> None:
        self._t, self._obstacles = tracer, obstacles
        self._arguments, self._results = _Side(), _Side()
        self._values: dict[object, TensorAttr] = {}
        self._listed: dict[Resource, Port] = {}

    def function(self) -> FuncOp:
        t, trace = self._t, self._t.g.trace
        if find_graph(t.module) is None:
            self._trace_function(main_function(t.module))
        else:
            self._trace_graph(stated_interface(t.module).entries[0])
        variables = self._sorted_variables()
        for name, node, resource in variables:
            self._add_variable_result(name, node, resource)
        trace.results = self._results.tensors
        needed = needed_by(trace)
        for name, node, resource in variables:
            # One that is assigned before it is read needs no argument, unless its result should fit one.
            if (
                resource.initial in needed
                or resource in self._listed
                or (resource in t.state and resource.initial.sizes is not None)
            ):
                value = self._values.get(variable_identity(node))
                stated = {VARIABLE: _variable_name(node), **({INITIAL_VALUE: value} if value else {})}
                self._arguments.add(resource.initial, name, stated)
        for node, tensor in t.weights.items():
            if tensor in needed:
                self._arguments.add(tensor, node.node_name, {INITIAL_VALUE: node.attributes["value"]})
        trace.arguments = self._arguments.tensors
        if t.dropped:
            kinds = some_of(sorted({node.op_type for node in t.dropped}))
            LOG.info(
                "the export leaves out %d of the graph's nodes, which only assert or print: %s",
                len(t.dropped),
                kinds,
            )
        return Emitter(needed, self._obstacles).function(
            MAIN, trace, self._arguments.parameters, self._results.parameters
        )

    def _trace_function(self, function: FuncOp) -> None:
        for argument in function.arguments:
            tensor = Tensor(dtype_of(argument.type), TensorInfo.of_shape(shape_of(argument.type)))
            self._arguments.add(tensor, argument.name or "argument", argument.attributes)
        results = complete(
            self._t.call(Callee(function.block, function.argument_values), self._arguments.tensors)
        )
        for result, value in zip(function.returns, results, strict=True):
            self._results.add(value, result.name or "result", result.attributes)

    def _trace_graph(self, entry: EntryPoint) -> None:
        t, graph = self._t, Body(graph_of(self._t.module))
        self._values = initial_values(
            graph, (e for e in graph.interface.entries if e.role == Role.INITIALIZER)
        )
        frame = Frame({}, {})
        for port in entry.feeds:
            value = graph.value(port.tensor)
            frame.values[value] = self._input(port, value, graph.node(port.tensor.node))
        for node in graph.nodes if self._values else ():
            if node.has_trait(Variable) and (value := self._values.get(variable_identity(node))):
                self._variable(node, value.shape)
        for port in entry.variables:
            self._list_variable(port, graph.node(port.tensor.node))
        fed, order = fed_values(graph, entry), ops_run_by(graph, entry, t.may_write)
        fed_nodes = {
            node for port in entry.feeds if (node := graph.node(port.tensor.node)).has_trait(Feedable)
        }
        complete(t.run([op for op in order if op not in fed_nodes], frame, fed))
        for port in entry.fetches:
            with within(f"fetch '{port.tensor}'"):
                value = t.settled(frame.values[graph.value(port.tensor)])
            self._results.add(
                value, port.key or str(port.tensor), {TENSOR: StringAttr(port.tensor.with_port())}
            )

    def _input(self, port: Port, value: SSAValue, node: NodeOp) -> Traced:
        name, dtype = port.key or str(port.tensor), port.dtype or apparent_dtype(value)
        if dtype == DType.RESOURCE:
            held = _dtype_read_from(value)
            self._obstacles.add_variable(name, held)
            return Resource(Tensor(held), is_variable=True)
        if dtype is None:
            raise TfgError(f"the type of input '{name}' is not known; state it as in --feeds {name}=1x3xf32")
        declared = declared_shape(node) if node.has_trait(Feedable) else shape_of(value)
        shape = completed_shape(port.shape, declared)
        tensor = Tensor(dtype.base, TensorInfo.of_shape(shape))
        if shape is None:
            self._obstacles.add_input(name, None, dtype.base)
        self._arguments.add(tensor, name, {TENSOR: StringAttr(port.tensor.with_port())})
        return tensor

    def _list_variable(self, port: Port, node: NodeOp) -> None:
        if not node.has_trait(Variable):
            raise TfgError(f"the config lists {node.describe()} as a variable, which it is not")
        self._listed[self._variable(node, port.shape)] = port

    def _variable(self, node: NodeOp, shape: Shape) -> Resource:
        """`shape` counts if the node does not state all sizes."""
        variable_of(self._t, node)
        resource = self._t.variables[variable_identity(node)][1]
        if resource.initial.sizes is None and shape is not None:
            resource.initial.info = TensorInfo.of_shape(shape)
        return resource

    def _sorted_variables(self) -> list[tuple[str, NodeOp, Resource]]:
        """Those that a config lists come first, in its order."""
        positions = {resource: position for position, resource in enumerate(self._listed)}
        named = [
            (self._listed[resource].key if resource in self._listed else "", node, resource)
            for node, resource in self._t.variables.values()
        ]
        named = [(key or _variable_name(node).data, node, resource) for key, node, resource in named]
        named.sort(key=lambda item: (positions.get(item[2], len(positions)), item[0]))
        # A variable's argument and its result have one name, which no input or output has.
        names = NameScope(
            parameter.name for parameter in (*self._arguments.parameters, *self._results.parameters)
        )
        return [(names.fresh(name), node, resource) for name, node, resource in named]

    def _add_variable_result(self, name: str, node: NodeOp, resource: Resource) -> None:
        listed, is_written = self._listed.get(resource), resource in self._t.state
        if listed and listed.is_read_only and is_written:
            raise TfgError(f"the config says that variable '{name}' is read-only, but the graph writes it")
        if is_written or (listed and not listed.is_read_only):
            self._results.add(self._t.read(resource), name, {VARIABLE: _variable_name(node)})


def _variable_name(node: NodeOp) -> StringAttr:
    """As the interpreter knows it."""
    is_named = isinstance(variable_identity(node), tuple)
    return StringAttr((is_named and node.attr("shared_name")) or node.node_name)


def _dtype_read_from(handle: SSAValue) -> DType | None:
    stated = (use.operation.attr("dtype") for use in handle.uses if isinstance(use.operation, NodeOp))
    return next((dtype for dtype in stated if isinstance(dtype, DType)), None)
