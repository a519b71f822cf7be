"""What a node calls, and how the functions of a module depend on each other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Attribute

from tfg_dialect.ir.attributes import FuncAttr, function_attributes
from tfg_dialect.ir.library import gradients_of, registered_gradients_of
from tfg_dialect.ir.lookup import functions_in, module_of
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.node import NODE_FIELDS, NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp
from tfg_dialect.ir.order import cyclic, post_order, reachable
from tfg_dialect.ir.regions import RegionOp, nested_nodes
from tfg_dialect.ir.signatures import tensorflow_signature
from tfg_dialect.ir.traits import Branching, PartitionedCall, SymbolicGradient, While
from tfg_dialect.model.interface import stated_interface
from tfg_dialect.semantics.analysis.branches import branches_of

__all__ = [
    "PARTNERS",
    "Call",
    "CallGraph",
    "differentiated_in",
    "reachable_functions",
    "referenced_names",
    "resolve_call",
    "resolve_callees",
    "resolve_reference",
]

PARTNERS = ("forward_function_name", "backward_function_name")
_NAMING = ("_gradient_op_type", *PARTNERS)


def referenced_names(node: NodeOp) -> list[str]:
    """The names that may be functions of the library: the node's op, and those in its attributes."""
    if node.regions:
        return [name for inner in nested_nodes(node) if not inner.regions for name in referenced_names(inner)]
    other_keys = _keys_of_no_function(node.op_type)
    if other_keys is not None and other_keys.issuperset(node.attributes):
        return []
    names = [reference.callee for reference in function_attributes(node.attributes.values())]
    return [node.op_type, *names] if other_keys is None and not _is_custom_op(node) else names


def _is_custom_op(node: NodeOp) -> bool:
    """As against a call by name, or an op of which nothing is known."""
    module = module_of(node)
    is_call = module is not None and node.op_type in functions_in(module.body.block)
    return not is_call and node.signature is not None


@cache
def _keys_of_no_function(op_type: str) -> frozenset[str] | None:
    """None unless the op is TensorFlow's. Looking at a node's keys is far quicker than at its values."""
    if (signature := tensorflow_signature(op_type)) is None:
        return None
    declared = {name for name, spec in signature.attrs.items() if "func" not in spec.kind}
    return NODE_FIELDS | declared | {"_class", "_output_shapes"}


class Call(NamedTuple):
    """A `function`, and the values that a caller gives to its `attributes`."""

    function: FuncOp
    attributes: Mapping[str, Attribute]

    def __repr__(self) -> str:
        return f"<Call of {self.function.describe()} with attributes {sorted(self.attributes)}>"


def resolve_reference(module: ModuleOp, reference: Attribute | None) -> Call | None:
    """What an attribute such as `then_branch` stands for. None unless it names a function of the module."""
    if not isinstance(reference, FuncAttr) or tensorflow_signature(reference.callee):
        return None
    function = functions_of(module).get(reference.callee)
    return None if function is None else Call(function, reference.attributes)


def resolve_call(node: NodeOp) -> Call | None:
    """What `node` runs, if it is a call by name or a partitioned call and its function is there."""
    is_partitioned = node.has_trait(PartitionedCall)
    if (not is_partitioned and tensorflow_signature(node.op_type)) or (module := module_of(node)) is None:
        return None
    if is_partitioned:
        return resolve_reference(module, node.attributes.get("f"))
    function = functions_of(module).get(node.op_type)
    return None if function is None else Call(function, node.explicit_attributes)


def resolve_callees(node: NodeOp, module: ModuleOp) -> list[Call | None]:
    """What a call runs, or what the `branches_of` an If, a Case or a While stand for."""
    if node.has_trait(Branching) or node.has_trait(While):
        return [resolve_reference(module, reference) for reference in branches_of(node)]
    return [resolve_call(node)]


def differentiated_in(body: BodyOp) -> list[str]:
    """The names that the body's SymbolicGradient nodes differentiate."""
    references = (node.attributes.get("f") for node in nested_nodes(body) if node.has_trait(SymbolicGradient))
    return [reference.callee for reference in references if isinstance(reference, FuncAttr)]


class CallGraph:
    """A snapshot of the `callees` and `callers` of each function of `module`, by their names."""

    def __init__(self, module: ModuleOp) -> None:
        self._functions = functions = dict(functions_of(module))
        gradients = dict(gradients_of(module))
        self.callees: dict[str, list[str]] = {}
        for name, function in functions.items():
            differentiated = differentiated_in(function) if gradients else []
            names = [*_names_in(function), *(gradients.get(f, "") for f in differentiated)]
            self.callees[name] = [callee for callee in dict.fromkeys(names) if callee in functions]
        self.callers: dict[str, list[str]] = {name: [] for name in functions}
        for name, callees in self.callees.items():
            for callee in callees:
                self.callers[callee].append(name)

    def __repr__(self) -> str:
        return f"<CallGraph of {len(self.callees)} functions>"

    def callees_first(self) -> list[FuncOp]:
        """Every function, after those that it calls unless they lead back to it."""
        return [self._functions[name] for name in post_order(self.callees, self.callees.__getitem__)]

    def recursive(self) -> set[str]:
        """The functions that may call themselves, directly or not."""
        return cyclic(self.callees)


def _names_in(body: BodyOp) -> Iterator[str]:
    yield from chain.from_iterable(map(referenced_names, body.nodes))
    if isinstance(body, FuncOp):
        attributes = [*body.attributes.values(), *body.signature.defaults.values()]
        yield from (reference.callee for reference in function_attributes(attributes))


def _strings(attributes: Mapping[str, Attribute], *keys: str) -> list[str]:
    return [found.data for key in keys if type(found := attributes.get(key)) is StringAttr]


def reachable_functions(module: ModuleOp, roots: Iterable[BodyOp] | None = None) -> set[str]:
    """The functions of `module` that `roots` need, by default the graph and the interface's functions.

    A function needs what it calls, its gradient, its forward or backward partner, and the other
    implementations of its `api_implements`.
    """
    if not (functions := functions_of(module)):
        return set()
    # An edge leads from the name of an op, function or registered gradient, or from an API's 1-tuple.
    edges: dict[str | tuple[str], list[str]] = {}
    for name, gradient in [*gradients_of(module), *registered_gradients_of(module)]:
        edges.setdefault(name, []).append(gradient)
    for name, function in functions.items():
        for api in _strings(function.attributes, "tf.api_implements"):
            edges.setdefault((api,), []).append(name)

    def needs_of(body: BodyOp) -> Iterator[str | tuple[str]]:
        yield from _names_in(body)
        nodes = nested_nodes(body)
        yield from {node.op_type for node in nodes}
        for node in nodes:
            if not node.attributes.keys().isdisjoint(_NAMING):
                yield from _strings(node.attributes, *_NAMING)
            if isinstance(node, RegionOp):
                for attributes in [*(info.attributes.data for info in node.infos), *node.call_attributes]:
                    yield from (reference.callee for reference in function_attributes(attributes.values()))
                    yield from _strings(attributes, *(f"tf.{key}" for key in PARTNERS))
        yield from _strings(body.attributes, *(f"tf.{key}" for key in PARTNERS))
        yield from ((api,) for api in _strings(body.attributes, "tf.api_implements"))

    def successors(key: str | tuple[str]) -> Iterator[str | tuple[str]]:
        yield from edges.get(key, ())
        if isinstance(key, str) and key in functions:
            yield from needs_of(functions[key])

    start: list[str | tuple[str]] = []
    if roots is None:
        start += stated_interface(module).functions
        roots = [] if (graph := find_graph(module)) is None else [graph]
    start += (need for root in roots for need in needs_of(root))
    return {key for key in reachable(start, successors) if isinstance(key, str) and key in functions}
