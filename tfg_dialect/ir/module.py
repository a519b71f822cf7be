"""What a module holds, and how an op finds it: the graph, the functions and the op signatures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation

from tfg_dialect.errors import TfgError, did_you_mean
from tfg_dialect.ir.attributes import Version, text_of
from tfg_dialect.ir.embedding import embed, extract
from tfg_dialect.ir.ops import BodyOp, FuncOp, GraphOp, functions_in
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import Signature, tensorflow_signature
from tfg_dialect.proto.schemas import OpList, Proto

__all__ = [
    "CURRENT_PRODUCER",
    "add_op_signatures",
    "bodies_of",
    "body_of",
    "concrete_bodies",
    "copy_op_signatures",
    "embed_plugin_ops",
    "find_graph",
    "find_signature",
    "fresh_function_name",
    "function_named",
    "functions_of",
    "graph_of",
    "module_of",
    "new_module",
    "producer_of",
]

CURRENT_PRODUCER = 2474
"""The GraphDef version of the TensorFlow that the op signatures come from."""

_OP_LIST = "tfg.op_list"


def new_module(producer: int = CURRENT_PRODUCER) -> ModuleOp:
    """A module with an empty graph."""
    return ModuleOp([GraphOp(Version(producer))])


def module_of(op: Operation) -> ModuleOp | None:
    current: Operation | None = op
    while current is not None and type(current) is not ModuleOp:
        region = current.parent.parent if current.parent is not None else None
        current = region.parent if region is not None else None
    return current


def body_of(op: Operation) -> BodyOp | None:
    """The graph or function that `op` is in."""
    current = op.parent_op()
    while current is not None and not isinstance(current, BodyOp):
        current = current.parent_op()
    return current


def bodies_of(module: ModuleOp) -> list[BodyOp]:
    """The graph and the functions."""
    return [op for op in module.ops if isinstance(op, BodyOp)]


def concrete_bodies(module: ModuleOp) -> list[BodyOp]:
    """The graph, and the functions that are not generic."""
    return [body for body in bodies_of(module) if not body.is_generic]


def find_graph(module: ModuleOp) -> GraphOp | None:
    return next((op for op in module.ops if isinstance(op, GraphOp)), None)


def graph_of(module: ModuleOp) -> GraphOp:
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


def producer_of(op: Operation) -> int:
    """The version of TensorFlow that wrote the graph which `op` belongs to."""
    module = module_of(op)
    graph = None if module is None else find_graph(module)
    return CURRENT_PRODUCER if graph is None else graph.version.producer


@lru_cache(maxsize=16)
def _embedded_signatures(embedded: str) -> dict[str, Signature]:
    return {op.name: Signature.from_op_def(op) for op in extract(StringAttr(embedded), OpList).op}


def add_op_signatures(module: ModuleOp, op_defs: Iterable[Proto]) -> None:
    """Makes custom ops known to the module. TensorFlow's own ops keep their signatures."""
    known = {op_def.name: op_def for op_def in extract(module.attributes.get(_OP_LIST), OpList).op}
    known |= {op_def.name: op_def for op_def in op_defs if tensorflow_signature(op_def.name) is None}
    if known:
        module.attributes[_OP_LIST] = embed(OpList(op=[known[name] for name in sorted(known)]))


def copy_op_signatures(source: ModuleOp, module: ModuleOp) -> None:
    """Makes the custom ops of `source` known to `module`."""
    add_op_signatures(module, extract(source.attributes.get(_OP_LIST), OpList).op)


def embed_plugin_ops(module: ModuleOp) -> None:
    """Lets the module carry the signatures of the plugins' ops that it uses, so that it opens without them."""
    if absent := PLUGIN_OPS.keys() - _embedded_signatures(text_of(module.attributes.get(_OP_LIST))).keys():
        used = absent & {getattr(op, "op_type", "") for op in module.walk()} - functions_of(module).keys()
        if used:
            add_op_signatures(module, [PLUGIN_OPS[name][0] for name in used])


def find_signature(place: Operation, op_type: str) -> Signature | None:
    """Looks among TensorFlow's ops, the functions and custom ops of the module around `place`, and plugins."""
    if (signature := tensorflow_signature(op_type)) is not None:
        return signature
    of_plugin = PLUGIN_OPS[op_type][1] if op_type in PLUGIN_OPS else None
    if (module := module_of(place)) is None:
        return of_plugin
    if (function := functions_in(module.body.block).get(op_type)) is not None:
        return function.signature
    return _embedded_signatures(text_of(module.attributes.get(_OP_LIST))).get(op_type, of_plugin)
