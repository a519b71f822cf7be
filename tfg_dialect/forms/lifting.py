"""The graph as a function, whose arguments are its feeds and whose results are its fetches."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ArrayAttr, IndexType, IntegerAttr, ModuleOp, StringAttr
from xdsl.ir import Attribute, OpResult, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import TfgError, within
from tfg_dialect.ir.attributes import VersionAttr
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph, functions_of, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, GraphOp, Parameter, ReturnOp
from tfg_dialect.ir.python_values import to_python
from tfg_dialect.ir.types import is_control
from tfg_dialect.ir.uses import redirect_uses
from tfg_dialect.model.interface import (
    ENTRIES,
    EntryPoint,
    Port,
    Role,
    interface_of,
    set_interface,
    stated_interface,
)

__all__ = ["LIFTED", "lift_graph", "lifted_function", "lower_function"]

LIFTED = "_mlir_lifted_graph"
_VERSION = "tfg.lifted_graph_version"
_VALUE = "tfg.lifted_value_attr"


def lifted_function(module: ModuleOp) -> FuncOp | None:
    function = functions_of(module).get(LIFTED)
    return function if function and _VERSION in function.attributes and not find_graph(module) else None


def lift_graph(module: ModuleOp) -> None:
    """The signature is the user's entry point, or else that of all entry points. The interface moves to it."""
    graph = graph_of(module)
    if LIFTED in functions_of(module):
        raise TfgError(f"there is a function '{LIFTED}' already")
    entries, body = interface_of(module).entries, Body(graph)
    entries = [e for e in entries if e.role == Role.USER and e.roots] or entries
    feeds = [*dict.fromkeys(port.tensor for entry in entries for port in entry.feeds)]
    fetches = [port.tensor for entry in entries for port in entry.fetches]
    targets = {name: body.node(name).control for entry in entries for name in entry.targets}
    fed, fetched = [*map(body.value, feeds)], [*map(body.value, fetches)]
    names = NameScope(node.node_name for node in graph.nodes)

    def parameter(tensor: TensorId, value: SSAValue) -> Parameter:
        return Parameter.of(names.fresh(f"{tensor.node}_{tensor.port}"), value.type)

    def argument_for(tensor: TensorId, value: SSAValue) -> Parameter:
        source = ArrayAttr([StringAttr(tensor.node), IntegerAttr(tensor.port, IndexType())])
        return Parameter(value.type, {**parameter(tensor, value).attributes, _VALUE: source})

    function = FuncOp(LIFTED, [*map(argument_for, feeds, fed)], [*map(parameter, fetches, fetched)])
    function.attributes = {**graph.attributes, _VERSION: graph.properties["version"]}
    if ENTRIES in module.attributes:
        function.attributes[ENTRIES] = module.attributes.pop(ENTRIES)
    function.block.add_ops([*map(graph.block.detach_op, list(graph.block.ops)), ReturnOp(fetched, targets)])
    for value, argument in zip(fed, function.argument_values, strict=True):
        redirect_uses(value, argument)
    module.body.block.insert_op_before(function, graph)
    graph.detach()


def _fed_tensor(attribute: Attribute | None) -> TensorId:
    match None if attribute is None else to_python(attribute):
        case (str(name), int(port)) if port >= 0:
            return TensorId(name, port)
        case _:
            raise TfgError(f"it needs an attribute '{_VALUE}' that holds a node's name and an output's index")


def lower_function(function: FuncOp, module: ModuleOp) -> None:
    """Makes the lifted function the graph again."""
    version, body = function.attributes[_VERSION], Body(function)
    if not isinstance(version, VersionAttr):
        raise TfgError(f"'{_VERSION}' must be a version")
    feeds: dict[TensorId, SSAValue] = {}
    for parameter, argument in zip(function.arguments, function.argument_values, strict=True):
        with within(f"argument {argument.index // 2} of {function.describe()}"):
            body.value(tensor := _fed_tensor(parameter.attributes.get(_VALUE)))
            if feeds.setdefault(tensor, argument) is not argument:
                raise TfgError(f"'{tensor}' is fed twice")
    for (tensor, argument), token in zip(feeds.items(), function.argument_controls, strict=True):
        redirect_uses(argument, value := body.value(tensor))
        if token.first_use is not None:
            redirect_uses(token, body.add("Identity", [value], name=f"{tensor.node}/fed").control)
    ends = [
        (v.op, v) for v in function.return_op.operands if isinstance(v, OpResult) and isinstance(v.op, NodeOp)
    ]
    for node, _ in ends:
        node.node_name = node.node_name or body.fresh_name(node.op_type)
    function.block.erase_op(function.return_op)
    graph = GraphOp(version.data)
    graph.block.add_ops([*map(function.block.detach_op, list(function.block.ops))])
    graph.attributes = {key: a for key, a in function.attributes.items() if key not in (_VERSION, ENTRIES)}
    module.body.block.insert_op_before(graph, function)
    function.detach()
    if ENTRIES in function.attributes:
        module.attributes[ENTRIES] = function.attributes[ENTRIES]
    else:
        fetches = tuple(Port(TensorId(node.node_name, v.index)) for node, v in ends if not is_control(v))
        targets = tuple(node.node_name for node, value in ends if is_control(value))
        entry = EntryPoint("user", Role.USER, tuple(map(Port, feeds)), fetches, targets)
        set_interface(module, replace(stated_interface(module), entries=(entry,)))
