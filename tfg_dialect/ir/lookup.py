"""How an op finds what is around it: its module, its graph or function, and the signatures of ops."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation

from tfg_dialect.ir.attributes import VersionAttr, text_of
from tfg_dialect.ir.base_ops import Scope
from tfg_dialect.ir.embedding import embed, extract
from tfg_dialect.ir.plugin_ops import PLUGIN_OPS
from tfg_dialect.ir.signatures import Signature, tensorflow_signature
from tfg_dialect.proto.schemas import OpList, Proto

__all__ = [
    "CURRENT_PRODUCER",
    "OP_LIST",
    "add_op_signatures",
    "copy_op_signatures",
    "embed_plugin_ops",
    "find_signature",
    "functions_in",
    "module_of",
    "producer_of",
    "scope_of",
]

CURRENT_PRODUCER = 2474
"""The GraphDef version of the TensorFlow that the op signatures come from."""

OP_LIST = "tfg.op_list"


def module_of(op: Operation) -> ModuleOp | None:
    current: Operation | None = op
    while current is not None and type(current) is not ModuleOp:
        region = current.parent.parent if current.parent is not None else None
        current = region.parent if region is not None else None
    return current


def scope_of(op: Operation) -> Scope | None:
    """The graph or function that `op` is in."""
    current = op.parent_op()
    while current is not None and not isinstance(current, Scope):
        current = current.parent_op()
    return current


def producer_of(op: Operation) -> int:
    """The version of TensorFlow that wrote the graph which `op` belongs to."""
    module = module_of(op)
    versions = (scope.properties.get("version") for scope in (module.ops if module else ()))
    return next((v.data.producer for v in versions if isinstance(v, VersionAttr)), CURRENT_PRODUCER)


def functions_in(block: Block) -> dict[str, Any]:
    """The functions of a module's block by name. They keep this index current themselves."""
    return vars(block).setdefault("tfg_functions", {})


@lru_cache(maxsize=16)
def _embedded_signatures(embedded: str) -> dict[str, Signature]:
    return {op.name: Signature.from_op_def(op) for op in extract(StringAttr(embedded), OpList).op}


def add_op_signatures(module: ModuleOp, op_defs: Iterable[Proto]) -> None:
    """Makes custom ops known to the module. TensorFlow's own ops keep their signatures."""
    known = {op_def.name: op_def for op_def in extract(module.attributes.get(OP_LIST), OpList).op}
    known |= {op_def.name: op_def for op_def in op_defs if tensorflow_signature(op_def.name) is None}
    if known:
        module.attributes[OP_LIST] = embed(OpList(op=[known[name] for name in sorted(known)]))


def copy_op_signatures(source: ModuleOp, module: ModuleOp) -> None:
    """Makes the custom ops of `source` known to `module`."""
    add_op_signatures(module, extract(source.attributes.get(OP_LIST), OpList).op)


def embed_plugin_ops(module: ModuleOp) -> None:
    """Lets the module carry the signatures of the plugins' ops that it uses, so that it opens without them."""
    if absent := PLUGIN_OPS.keys() - _embedded_signatures(text_of(module.attributes.get(OP_LIST))).keys():
        used = (
            absent
            & {getattr(op, "op_type", "") for op in module.walk()} - functions_in(module.body.block).keys()
        )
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
    return _embedded_signatures(text_of(module.attributes.get(OP_LIST))).get(op_type, of_plugin)
