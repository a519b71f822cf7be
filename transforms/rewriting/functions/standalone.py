"""A function as a graph of its own, and back."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, SSAValue

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.editing.copying import copy_function, copy_ops, place_beside
from tfg_dialect.errors import TfgError
from tfg_dialect.forms.instantiation import instantiate
from tfg_dialect.ir.attributes import ShapeAttr, Version, text_of
from tfg_dialect.ir.base_ops import GetResultOp
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.library import (
    WHOLE_LISTS,
    gradients_of,
    registered_gradients_of,
    set_gradients,
    set_registered_gradients,
)
from tfg_dialect.ir.lookup import copy_op_signatures, module_of, producer_of
from tfg_dialect.ir.module import functions_of, graph_of
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import FuncOp, GraphOp, ReturnOp
from tfg_dialect.ir.traits import Identity
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.ir.uses import is_unused
from tfg_dialect.ir.verifier.malformed import malformed_names, set_malformed_names
from tfg_dialect.model.interface import EntryPoint, Interface, Port, Role, set_interface, stated_interface
from tfg_dialect.semantics.analysis.calls import reachable_functions
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of

__all__ = ["copy_library", "function_from_graph", "function_to_graph"]


def _concrete(function: FuncOp, attributes: Mapping[str, Attribute] | None) -> FuncOp:
    return instantiate(function, attributes or {}) if function.is_generic else function


def function_to_graph(function: FuncOp, attributes: Mapping[str, Attribute] | None = None) -> ModuleOp:
    """A new module whose graph is the function's body, with the functions that it needs.

    Its interface feeds a Placeholder for each argument, and fetches an Identity named
    `<result>_output_node_0` for each result. Its targets are the control results, then the other
    nodes with side effects. `attributes` instantiate a generic function.
    """
    instance, source = _concrete(function, attributes), module_of(function) or ModuleOp([])
    for op in instance.block.ops:
        if isinstance(op, GetResultOp) and isinstance(owner := op.source.owner, NodeOp):
            raise TfgError(
                f"{function.describe()}: the outputs of {owner.describe()} are not known; use --op-list"
            )
    graph = GraphOp(Version(producer_of(function)))
    module = ModuleOp([graph])
    copy_library(source, module, reachable_functions(source, [instance]))

    body, values = Body(graph), dict[SSAValue, SSAValue]()
    # A node may have the name of an argument, which a graph does not allow.
    taken = {node.node_name for node in instance.nodes}
    names, feeds = NameScope(taken), list[Port]()
    for argument, value, control in zip(
        instance.arguments, instance.argument_values, instance.argument_controls, strict=True
    ):
        if (dtype := dtype_of(argument.type)) is None:
            raise TfgError(f"argument '{argument.name}' of {function.describe()} has no type")
        attrs = {"dtype": dtype, "shape": ShapeAttr(None)}
        placeholder = body.add("Placeholder", (), attrs, name=names.fresh(argument.name or "input"))
        values[value], values[control] = placeholder.results
        feeds.append(Port(TensorId(placeholder.node_name), argument.name))
    copies = [op for op in copy_ops(instance.block.ops, values) if isinstance(op, NodeOp)]
    for copy in copies:
        copy.node_name = copy.node_name or names.fresh(copy.op_type.lstrip("_"))
    for copy in copies:
        if group := colocated_with(copy):
            set_colocated_with(copy, (name for name in group if name in names))
        body.insert(copy)

    fetches: list[Port] = []
    for result, value in zip(instance.returns, instance.return_op.values, strict=True):
        name = f"{result.name}_output_node_0"
        output = body.add("Identity", [values[value]], {"T": dtype_of(result.type)}, name=name)
        fetches.append(Port(TensorId(output.node_name), result.name))
    owners = [values[token].owner for token in instance.return_op.controls]
    targets = [owner.node_name for owner in owners if isinstance(owner, NodeOp)]
    effects, listed = analyses_of(module).get(Effects), set(targets)
    # Whatever is used runs anyway, or is in a branch that decides whether it does.
    unused = (node for node in copies if is_unused(node))
    targets += (n.node_name for n in unused if n.node_name not in listed and effects.has_side_effects(n))
    entry = EntryPoint(function.sym_name, Role.USER, tuple(feeds), tuple(fetches), tuple(targets))
    set_interface(module, Interface((entry,)))
    return module


def copy_library(source: ModuleOp, module: ModuleOp, needed: set[str]) -> None:
    functions = functions_of(source)
    copy_op_signatures(source, module)
    set_malformed_names(module, malformed_names(source))
    module.body.block.add_ops(copy_function(functions[name], name) for name in functions if name in needed)
    gone = functions.keys() - needed
    set_gradients(module, [pair for pair in gradients_of(source) if gone.isdisjoint(pair)])
    set_registered_gradients(module, (pair for pair in registered_gradients_of(source) if pair[1] in needed))


def function_from_graph(
    module: ModuleOp, original: FuncOp, attributes: Mapping[str, Attribute] | None = None
) -> FuncOp:
    """The function for a module that `function_to_graph(original, attributes)` gave, and passes then changed.

    It has the name, signature and attributes of the original, and is not added to any module.
    An output node that is still a plain Identity is left out.
    """
    like, graph = _concrete(original, attributes), Body(graph_of(module))
    entries, end = stated_interface(module).entries, like.return_op
    if len(entries) != 1 or (len(entries[0].feeds), len(entries[0].fetches)) != (
        len(like.arguments),
        len(end.values),
    ):
        raise TfgError(f"the graph's interface does not match the signature of {original.describe()}")
    entry = entries[0]
    function = FuncOp(like.sym_name, like.arguments, like.returns)
    function.properties = dict(like.properties)
    function.attributes = {key: value for key, value in like.attributes.items() if key != WHOLE_LISTS}
    values: dict[SSAValue, SSAValue] = {}
    dropped: set[NodeOp] = set()
    for feed, value, control in zip(
        entry.feeds, function.argument_values, function.argument_controls, strict=True
    ):
        placeholder = graph.node(feed.tensor.node)
        values |= {graph.value(feed.tensor): value, placeholder.control: control}
        dropped.add(placeholder)
    results: list[SSAValue] = []
    for fetch in entry.fetches:
        node = graph.node(fetch.tensor.node)
        is_plain = node.has_trait(Identity) and len(node.operands) == 1 and not node.device
        if is_plain and node.node_name not in entry.targets and is_unused(node):
            dropped.add(node)
            results.append(node.operands[0])
        else:
            results.append(graph.value(fetch.tensor))
    function.block.add_ops(copy_ops((node for node in graph.nodes if node not in dropped), values))
    names = [text_of(control.get("tfg.name")) for control in end.control_attributes]
    controls = {
        name: values[graph.node(target).control] for name, target in zip(names, entry.targets, strict=False)
    }
    function.block.add_op(ReturnOp([values[value] for value in results], controls))
    return place_beside(function, module)
