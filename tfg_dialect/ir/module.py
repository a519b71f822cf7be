"""What a module holds: the graph and the functions."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.attributes import Version
from tfg_dialect.ir.lookup import CURRENT_PRODUCER, find_signature, functions_in, scope_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp

__all__ = [
    "bodies_of",
    "body_of",
    "concrete_bodies",
    "describe_place",
    "find_graph",
    "fresh_function_name",
    "function_named",
    "functions_of",
    "graph_of",
    "located",
    "new_module",
]


def new_module(producer: int = CURRENT_PRODUCER) -> ModuleOp:
    """A module with an empty graph, of the GraphDef version `producer`."""
    return ModuleOp([GraphOp(Version(producer))])


def body_of(op: Operation) -> BodyOp | None:
    """The graph or function that `op` is in."""
    return cast(BodyOp | None, scope_of(op))


def located(node: NodeOp) -> str:
    """The start of a message about a node, which is `function: node` if the node is in a function."""
    body = body_of(node)
    return f"{body.describe()}: {node.describe()}" if isinstance(body, FuncOp) else node.describe()


def describe_place(node: NodeOp) -> str:
    """Like `located`, for the middle of a sentence: `node in function`."""
    body = body_of(node)
    return f"{node.describe()} in {body.describe()}" if isinstance(body, FuncOp) else node.describe()


def bodies_of(module: ModuleOp) -> list[BodyOp]:
    """The graph and the functions."""
    return [op for op in module.ops if isinstance(op, BodyOp)]


def concrete_bodies(module: ModuleOp) -> list[BodyOp]:
    """The graph, and the functions that are not generic."""
    return [body for body in bodies_of(module) if not body.is_generic]


def find_graph(module: ModuleOp) -> GraphOp | None:
    return next((op for op in module.ops if isinstance(op, GraphOp)), None)


def graph_of(module: ModuleOp) -> GraphOp:
    """The graph of `module`. It is a `TfgError` if it has only functions."""
    if (graph := find_graph(module)) is None:
        raise TfgError("the module has no graph")
    return graph


def functions_of(module: ModuleOp) -> Mapping[str, FuncOp]:
    """A live view of the functions by name. Add and erase them as any op of the module."""
    return MappingProxyType(functions_in(module.body.block))


def function_named(module: ModuleOp, name: str) -> FuncOp:
    functions = functions_of(module)
    if name not in functions:
        raise TfgError(f"there is no function '{name}'{did_you_mean(name, functions)}")
    return functions[name]


def fresh_function_name(module: ModuleOp, hint: str) -> str:
    """`hint`, or else `hint_1`, `hint_2` and so on: the first that is no function's or op's name."""
    # Counting on from the last suffix keeps many copies of one function linear.
    suffixes: dict[str, int] = vars(module).setdefault("tfg_function_suffixes", {})
    name = hint
    while find_signature(module, name) is not None:
        suffixes[hint] = suffixes.get(hint, 0) + 1
        name = f"{hint}_{suffixes[hint]}"
    return name
