"""What the outside world uses of a module: the names that every pass must keep."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any
from weakref import WeakKeyDictionary

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError, did_you_mean, some_of, within
from tfg_dialect.ir.attributes import ShapeAttr, text_of
from tfg_dialect.ir.edges import CONTROL_PORT, TensorId
from tfg_dialect.ir.module import find_graph, function_named
from tfg_dialect.ir.names import NameScope
from tfg_dialect.ir.node import NodeOp, node_class
from tfg_dialect.ir.python_values import to_attribute
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.signatures import MAX_LIST_LENGTH
from tfg_dialect.ir.traits import Constant, Copy
from tfg_dialect.ir.types import CONTROL, Shape, dtype_of
from tfg_dialect.ir.uses import is_unused

__all__ = [
    "DEFAULT_SIGNATURE",
    "ENTRIES",
    "MODEL_ROLES",
    "EntryPoint",
    "Interface",
    "Port",
    "Role",
    "check_interface",
    "interface_extended",
    "interface_held_fixed",
    "interface_of",
    "restate_ports",
    "set_checked_interface",
    "set_interface",
    "stated_interface",
    "stated_roots",
    "user_entry",
]

DEFAULT_SIGNATURE = "serving_default"
ENTRIES = "tfg.interface"
_FUNCTIONS = "tfg.pinned_functions"
_ROOTS: WeakKeyDictionary[ModuleOp, tuple[Attribute | None, frozenset[str]]] = WeakKeyDictionary()


class Role(StrEnum):
    """Who runs an entry point."""

    USER = "user"
    SIGNATURE = "signature"
    SAVER = "saver"
    INITIALIZER = "initializer"
    COLLECTION = "collection"
    OBJECT_GRAPH = "object_graph"


MODEL_ROLES = (Role.USER, Role.SIGNATURE)
"""The roles that run the model, as against those that save it, restore it or set it up."""


@dataclass(frozen=True)
class Port:
    """A fed or fetched `tensor`, with its `key` in a signature, and the `dtype` and `shape` stated for it.

    Only a config's variable can be `is_read_only`.
    """

    tensor: TensorId
    key: str = ""
    dtype: DType | None = None
    shape: Shape = None
    is_read_only: bool = False

    def __repr__(self) -> str:
        stated = {"key": self.key or None, "dtype": self.dtype, "shape": self.shape}
        details = "".join(f", {name}={fact}" for name, fact in stated.items() if fact is not None)
        return f"<Port {self.tensor.with_port()}{details}>"


@dataclass(frozen=True)
class EntryPoint:
    """One way to run the graph.

    Args:
        name: For a signature, its key.
        role: Who runs it.
        feeds: The tensors that a run supplies.
        fetches: The tensors that it asks for.
        targets: The names of nodes that it runs for their effects.
        is_chosen: Whether it is one of several signatures that the user asked for by name.
        variables: What a tf2xla config says of its variables. Their nodes are among the targets.
    """

    name: str
    role: Role
    feeds: tuple[Port, ...] = ()
    fetches: tuple[Port, ...] = ()
    targets: tuple[str, ...] = ()
    is_chosen: bool = False
    variables: tuple[Port, ...] = ()

    def __repr__(self) -> str:
        counts = f"{len(self.feeds)} feeds, {len(self.fetches)} fetches, {len(self.targets)} targets"
        return f"<EntryPoint '{self.name}' ({self.role}): {counts}>"

    @property
    def roots(self) -> list[str]:
        """The names of the nodes that are fetched or run."""
        return [*(fetch.tensor.node for fetch in self.fetches), *self.targets]


@dataclass(frozen=True)
class Interface:
    """What the outside world uses of a module: `entries`, which are the ways to run its graph, and `functions`.

    The latter are those that a SavedModel's object graph calls. They keep their names and signatures.
    """

    entries: tuple[EntryPoint, ...] = ()
    functions: tuple[str, ...] = ()

    def __repr__(self) -> str:
        names = some_of([entry.name for entry in self.entries], 6) if self.entries else "no entry points"
        return f"<Interface: {names}; {len(self.functions)} functions>"

    @property
    def fed(self) -> set[TensorId]:
        return {feed.tensor for entry in self.entries for feed in entry.feeds}

    @property
    def node_names(self) -> set[str]:
        return {tensor.node for tensor in self.fed} | {name for entry in self.entries for name in entry.roots}


def user_entry(
    feeds: Iterable[Port] = (), fetches: Iterable[str] = (), targets: Iterable[str] = ()
) -> EntryPoint:
    """The entry point for names as a user writes them. A fetch spelled `^node` is a target."""
    fetched = [TensorId.parse(name) for name in fetches]
    run = [*map(TensorId.parse, targets), *(tensor for tensor in fetched if tensor.port == CONTROL_PORT)]
    return EntryPoint(
        "user",
        Role.USER,
        tuple(dict.fromkeys(feeds)),
        tuple(Port(tensor) for tensor in fetched if tensor.port != CONTROL_PORT),
        tuple(tensor.node for tensor in run),
    )


def interface_of(module: ModuleOp) -> Interface:
    """The interface of `module`. If it asks for nothing, the nodes that nothing consumes are asked for."""
    interface, graph = stated_interface(module), find_graph(module)
    if graph is None or any(entry.roots for entry in interface.entries):
        return interface
    nodes = graph.nodes
    unconsumed = [node for node in nodes if is_unused(node)]
    if unnamed := [node for node in unconsumed if not node.node_name]:
        names = NameScope(node.node_name for node in nodes)
        for node in unnamed:
            node.node_name = names.fresh(node.op_type)
    everything = EntryPoint(
        "user",
        Role.USER,
        tuple(feed for entry in interface.entries for feed in entry.feeds),
        tuple(Port(TensorId(node.node_name, output.index)) for node in unconsumed for output in node.outputs),
        tuple(node.node_name for node in unconsumed if not node.outputs),
    )
    return replace(interface, entries=(everything,))


@contextmanager
def interface_held_fixed(module: ModuleOp) -> Generator[None]:
    """While passes run, a node that loses its last user must not become part of a default interface."""
    before = stated_interface(module)
    if any(entry.roots for entry in before.entries):
        with _constants_held(module, before):
            yield
        return
    stated = module.attributes.get(ENTRIES)
    set_interface(module, interface_of(module))
    held = module.attributes.get(ENTRIES)
    try:
        yield
    finally:
        if module.attributes.get(ENTRIES) is held:
            set_interface(module, replace(stated_interface(module), entries=before.entries))
            if stated is not None:  # An outer hold knows its interface by this very object.
                module.attributes[ENTRIES] = stated


@contextmanager
def _constants_held(module: ModuleOp, interface: Interface) -> Generator[None]:
    """`tf.saved_model.load` reads a captured constant from its node's attribute, so the node must stay a Const.

    A pass may put another op under the name, as it may for a fetch. That op then gets a new name, and keeps its
    users. No pass has to know of this.
    """
    names, graph = _object_constants(interface), find_graph(module)
    nodes = graph.nodes if graph and names else ()
    held = {n.node_name: dict(n.attributes) for n in nodes if n.node_name in names and n.has_trait(Constant)}
    yield
    if not held or (graph := find_graph(module)) is None:
        return
    names, nodes = held.keys() & _object_constants(stated_interface(module)), graph.nodes
    scope = NameScope(node.node_name for node in nodes)
    for node in [node for node in nodes if node.node_name in names and not node.has_trait(Constant)]:
        attributes, name = held[node.node_name], node.node_name
        node.node_name = scope.fresh(f"{name}/rewritten")
        graph.block.insert_op_before(
            node_class("Const")([r.type for r in node.results[:1]] + [CONTROL], attributes), node
        )
        if node.has_trait(Copy) and is_unused(node):
            graph.block.erase_op(node)
        revision_of(module).note_edit()


def _object_constants(interface: Interface) -> set[str]:
    named = {name for entry in interface.entries if entry.role == Role.OBJECT_GRAPH for name in entry.targets}
    return named and named - {tensor.node for tensor in interface.fed}


@contextmanager
def interface_extended(module: ModuleOp, entry: EntryPoint) -> Generator[None]:
    """Adds an entry point for a while."""
    before, interface = module.attributes.get(ENTRIES), interface_of(module)
    set_interface(module, replace(interface, entries=(*interface.entries, entry)))
    try:
        check_interface(module)
        yield
    finally:
        revision_of(module).note_edit()
        del module.attributes[ENTRIES]
        if before is not None:
            module.attributes[ENTRIES] = before


def check_interface(module: ModuleOp) -> None:
    """Raises a `TfgError` if the interface names something that the module lacks."""
    interface, graph = stated_interface(module), find_graph(module)
    nodes = {node.node_name: node for node in graph.nodes} if graph and interface.entries else {}
    for entry in interface.entries:
        for role, ports in [("feed", entry.feeds), ("fetch", entry.fetches)]:
            for port in ports:
                with within(f"{role} '{port.tensor}'"):
                    _check_port(port, _node_named(port.tensor.node, nodes), entry.role)
        for target in entry.targets:
            with within(f"target '{target}'"):
                _node_named(target, nodes)
    for name in interface.functions:
        function_named(module, name)


def _node_named(name: str, nodes: Mapping[str, NodeOp]) -> NodeOp:
    if name not in nodes:
        raise TfgError(f"there is no node '{name}'{did_you_mean(name, nodes)}")
    return nodes[name]


def _check_port(port: Port, node: NodeOp, role: Role) -> None:
    if port.tensor.port == CONTROL_PORT:
        raise TfgError("a control edge has no value")
    if node.layout.outputs is not None and port.tensor.port >= len(node.outputs):
        hint = "" if node.outputs else "; name it as a target instead"
        raise TfgError(f"{node.describe()} has {len(node.outputs)} outputs{hint}")
    if port.tensor.port >= MAX_LIST_LENGTH:
        raise TfgError(f"a node has at most {MAX_LIST_LENGTH} outputs")
    actual = dtype_of(node.results[port.tensor.port]) if port.tensor.port < len(node.outputs) else None
    if role == Role.USER and port.dtype and actual and port.dtype != actual.base:
        raise TfgError(f"it is given as {port.dtype}, but {node.describe()} makes it {actual}")


def set_interface(module: ModuleOp, interface: Interface) -> None:
    """The one way to give `module` another `interface`."""
    revision_of(module).note_edit()
    lists = {
        ENTRIES: [_entry_attribute(entry) for entry in interface.entries],
        _FUNCTIONS: interface.functions,
    }
    for key, items in lists.items():
        if items:
            module.attributes[key] = to_attribute(items)
        else:
            module.attributes.pop(key, None)


def restate_ports(
    module: ModuleOp,
    *,
    feed: Callable[[Port], Port] | None = None,
    fetch: Callable[[Port], Port] | None = None,
) -> None:
    """Puts the feeds and the fetches of all entries through these. It counts as an edit only if one changes."""
    interface = stated_interface(module)
    entries = tuple(
        replace(
            entry,
            feeds=tuple(map(feed, entry.feeds)) if feed else entry.feeds,
            fetches=tuple(map(fetch, entry.fetches)) if fetch else entry.fetches,
        )
        for entry in interface.entries
    )
    if entries != interface.entries:
        set_interface(module, replace(interface, entries=entries))


def set_checked_interface(module: ModuleOp, interface: Interface) -> None:
    """If `interface` names something that the module lacks, raises and keeps the one that it had."""
    before = stated_interface(module)
    set_interface(module, interface)
    try:
        check_interface(module)
    except TfgError:
        set_interface(module, before)
        raise


def stated_interface(module: ModuleOp) -> Interface:
    """The interface as the module's attributes give it, which may be empty."""
    with within(ENTRIES):
        entries = tuple(map(_read_entry, _items(module.attributes, ENTRIES)))
        return Interface(entries, tuple(map(text_of, _items(module.attributes, _FUNCTIONS))))


def stated_roots(module: ModuleOp) -> frozenset[str]:
    """The nodes that are fetched or run, and not fed. It is quick to ask again while the interface stays."""
    entries = module.attributes.get(ENTRIES)
    if module not in _ROOTS or _ROOTS[module][0] is not entries:
        interface = stated_interface(module)
        _ROOTS[module] = entries, frozenset(interface.node_names - {tensor.node for tensor in interface.fed})
    return _ROOTS[module][1]


def _dictionary(**entries: Any) -> DictionaryAttr:
    return DictionaryAttr(
        {key: to_attribute(value) for key, value in entries.items() if value not in (None, "", [])}
    )


def _port_attribute(port: Port) -> Attribute:
    if port == Port(port.tensor):
        return to_attribute(port.tensor.with_port())
    shape = None if port.shape is None else ShapeAttr.of(port.shape)
    return _dictionary(
        tensor=port.tensor.with_port(),
        key=port.key,
        dtype=port.dtype,
        shape=shape,
        read_only=port.is_read_only or None,
    )


def _entry_attribute(entry: EntryPoint) -> Attribute:
    feeds, fetches = ([_port_attribute(port) for port in ports] for ports in (entry.feeds, entry.fetches))
    return _dictionary(
        name=entry.name,
        role=str(entry.role),
        feeds=feeds,
        fetches=fetches,
        targets=[*entry.targets],
        chosen=entry.is_chosen or None,
        variables=[*map(_port_attribute, entry.variables)],
    )


def _items(attributes: Mapping[str, Attribute], key: str) -> tuple[Attribute, ...]:
    listed = attributes.get(key, ArrayAttr(()))
    if not isinstance(listed, ArrayAttr):
        raise TfgError(f"'{key}' must be a list")
    return listed.data


def _read_port(attribute: Attribute) -> Port:
    fields = attribute.data if isinstance(attribute, DictionaryAttr) else {"tensor": attribute}
    shape = fields.get("shape")
    return Port(
        TensorId.parse(text_of(fields.get("tensor"))),
        text_of(fields.get("key")),
        dtype_of(fields["dtype"]) if "dtype" in fields else None,
        shape.shape if isinstance(shape, ShapeAttr) else None,
        "read_only" in fields,
    )


def _read_entry(attribute: Attribute) -> EntryPoint:
    if not isinstance(attribute, DictionaryAttr):
        raise TfgError("an entry point must be a dictionary")
    fields = attribute.data
    role = text_of(fields.get("role")) or Role.USER
    if role not in list(Role):
        raise TfgError(f"there is no role '{role}'{did_you_mean(role, Role)}")
    feeds, fetches = (tuple(map(_read_port, _items(fields, key))) for key in ("feeds", "fetches"))
    return EntryPoint(
        text_of(fields.get("name")),
        Role(role),
        feeds,
        fetches,
        tuple(map(text_of, _items(fields, "targets"))),
        "chosen" in fields,
        tuple(map(_read_port, _items(fields, "variables"))),
    )
