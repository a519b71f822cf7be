"""Hides the ops of other dialects from a pass that knows only nodes, and keeps what they need."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation

from tfg_dialect.forms.stand_ins import STANDS_FOR, ForeignOp
from tfg_dialect.ir.attributes import FuncAttr
from tfg_dialect.ir.foreign import foreign_ops
from tfg_dialect.ir.module import find_graph, functions_of
from tfg_dialect.ir.names import NameScope, valid_node_name
from tfg_dialect.ir.node import NodeOp, nodes_in
from tfg_dialect.ir.regions import nested_nodes
from tfg_dialect.ir.uses import is_unused
from tfg_dialect.model.interface import (
    ENTRIES,
    MODEL_ROLES,
    EntryPoint,
    interface_of,
    set_interface,
    stated_interface,
)
from tfg_dialect.semantics.analysis.calls import reachable_functions

__all__ = ["foreign_ops_hidden"]


@contextmanager
def foreign_ops_hidden(module: ModuleOp) -> Generator[None]:
    """Nodes stand in for the ops in bodies, and those at the top level are out of the module."""
    ops, top = foreign_ops(module), module.body.block
    functions = functions_of(module)
    called = {name for name in _symbols_in(ops) if name in functions}
    called |= reachable_functions(module, [functions[name] for name in called])
    spare = {name: functions[name].clone() for name in sorted(called)}
    order = [*top.ops]
    outside = [op for op in ops if op.parent is top]
    hidden = [ForeignOp(op, number) for number, op in enumerate(op for op in ops if op.parent is not top)]
    for op in outside:
        op.detach()
    _name(item.stand_in for item in hidden)
    try:
        with _kept(module, [item.stand_in for item in hidden], [*spare]):
            yield
    finally:
        _restore(module, hidden)
        _reinsert(top, outside, order)
        # Freezing drops the pinned functions, since it takes them for those of an object graph.
        top.add_ops([function for name, function in spare.items() if name not in functions])


def _symbols_in(ops: Iterable[Operation]) -> Iterator[str]:
    for op in (inner for outer in ops for inner in outer.walk()):
        if isinstance(op, NodeOp):
            yield op.op_type
        pending: list[Attribute] = [*op.attributes.values(), *op.properties.values()]
        while pending:
            match attribute := pending.pop():
                case FuncAttr():
                    yield attribute.callee
                    pending += attribute.attributes.values()
                case SymbolRefAttr():
                    yield attribute.root_reference.data
                case ArrayAttr():
                    pending += attribute.data
                case DictionaryAttr():
                    pending += attribute.data.values()
                case _:
                    pass


def _name(stand_ins: Iterable[NodeOp]) -> None:
    scopes: dict[Block, NameScope] = {}
    for node in stand_ins:
        assert node.parent is not None
        if node.parent not in scopes:
            scopes[node.parent] = NameScope(other.node_name for other in nodes_in(node.parent))
        node.node_name = scopes[node.parent].fresh(valid_node_name(node.op_type))


@contextmanager
def _kept(module: ModuleOp, stand_ins: list[NodeOp], functions: list[str]) -> Generator[None]:
    """No interface can name a foreign op, so one that nothing uses is a target, and what it calls is pinned."""
    graph, before, attribute = find_graph(module), stated_interface(module), module.attributes.get(ENTRIES)
    ends = tuple(n.node_name for n in stand_ins if graph and n.parent is graph.block and is_unused(n))
    pinned = {*functions} - {*before.functions}
    entries = before.entries
    if ends and any(entry.roots for entry in entries):
        entries = tuple(
            replace(e, targets=(*e.targets, *ends)) if _is_run(e, entries) else e for e in entries
        )
    elif ends:
        entries = interface_of(module).entries
    set_interface(module, replace(before, entries=entries, functions=(*before.functions, *sorted(pinned))))
    try:
        yield
    finally:
        after, graph = stated_interface(module), find_graph(module)
        # The pass may have renamed a stand-in.
        names = {*ends, *(n.node_name for n in (graph.nodes if graph else ()) if STANDS_FOR in n.attributes)}
        left = [replace(e, targets=tuple(t for t in e.targets if t not in names)) for e in after.entries]
        is_same = after.entries == entries
        functions = [name for name in after.functions if name not in pinned]
        set_interface(
            module,
            replace(after, entries=before.entries if is_same else tuple(left), functions=tuple(functions)),
        )
        if is_same and attribute is not None:  # `interface_held_fixed` knows it by its identity.
            module.attributes[ENTRIES] = attribute


def _is_run(entry: EntryPoint, entries: Iterable[EntryPoint]) -> bool:
    """A saver or an initializer gets the targets only if nothing else can."""
    return bool(entry.roots) and (
        entry.role in MODEL_ROLES or not any(e.roots and e.role in MODEL_ROLES for e in entries)
    )


def _restore(module: ModuleOp, hidden: list[ForeignOp]) -> None:
    found = [(hidden[n.attr(STANDS_FOR)], n) for n in nested_nodes(module) if STANDS_FOR in n.attributes]
    graph, named = find_graph(module), stated_interface(module).node_names
    for item, node in sorted(found, key=lambda pair: pair[1] is pair[0].stand_in):
        is_named = graph is not None and node.parent is graph.block and node.node_name in named
        item.replace(node, keeps_name=is_named)


def _reinsert(top: Block, outside: list[Operation], order: list[Operation]) -> None:
    """Each op goes before the first of those that followed it and are still there."""
    following, is_outside = None, set(outside)
    for op in reversed(order):
        if op in is_outside:
            if following is None:
                top.add_op(op)
            else:
                top.insert_op_before(op, following)
        if op.parent is top:
            following = op
