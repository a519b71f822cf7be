"""Resolves a signature's input and output keys wherever a tensor's name is expected."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfg_dialect.errors import LOG, TfgError, did_you_mean, some_of, within
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import find_graph
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import predecessors
from tfg_dialect.model.interface import (
    DEFAULT_SIGNATURE,
    EntryPoint,
    Port,
    Role,
    stated_interface,
    user_entry,
)
from tfg_dialect.model.likely_ends import likely_inputs, likely_outputs
from tfg_dialect.model.meta_graph_interface import signature_entries
from tfg_dialect.model.object_graph import function_paths
from tfg_dialect.model.parts import model_of

__all__ = ["Keys", "entry_named", "input_nodes", "nothing_to_run", "report_lost_keys"]


def entry_named(
    module: ModuleOp, feeds: Iterable[str] = (), fetches: Iterable[str] = (), targets: Iterable[str] = ()
) -> EntryPoint:
    """The entry point for the names or keys in a pass's options."""
    return Keys(module).resolve(user_entry((Port(TensorId.parse(name)) for name in feeds), fetches, targets))


def input_nodes(module: ModuleOp, name: str) -> list[str]:
    """The node of that name, or else the input with that key in each signature that has one."""
    return Keys(module).input_nodes(TensorId.parse(name))


def nothing_to_run(module: ModuleOp) -> TfgError:
    """The error for a model that has no signature. It lists what the user could choose."""
    if functions := function_paths(module):
        listed = some_of(functions, 20)
        return TfgError(f"the model has no signature; choose one of its functions with --signature: {listed}")
    graph = find_graph(module)
    outputs = [*map(str, likely_outputs(graph.nodes if graph else []))]
    hint = f"; likely outputs: {some_of(outputs)}" if outputs else ""
    return TfgError(f"the model has no signature; name its outputs with --fetches{hint}")


def report_lost_keys(module: ModuleOp) -> None:
    """For an output that is a bare graph, whose callers need the tensor's name for each key."""
    for entry in stated_interface(module).entries:
        sides: list[str] = []
        for verb, ports in [("feed", entry.feeds), ("fetch", entry.fetches)]:
            keyed = [port for port in ports if port.key not in ("", str(port.tensor))]
            if keyed:
                pairs = [f"{port.key} as {port.tensor.with_port()}" for port in keyed]
                sides.append(f"{verb} {some_of(pairs)}")
        if sides:
            place = f" of {entry.name}" if entry.role == Role.SIGNATURE else ""
            LOG.info("a GraphDef cannot store the input and output keys%s, so %s", place, "; ".join(sides))


class Keys:
    """The keys of the interface, or of the model once fetches have set its signatures aside.

    A node's name wins over a key. The key of a sparse or composite tensor stands for all its parts.
    """

    def __init__(self, module: ModuleOp, chosen: Sequence[EntryPoint] = ()) -> None:
        self._module, graph = module, find_graph(module)
        self._nodes = {node.node_name: node for node in graph.nodes} if graph else {}
        self._stated = stated_interface(module).entries
        self._chosen = list(chosen) or [entry for entry in self._stated if entry.is_chosen]

    @cached_property
    def _signatures(self) -> list[EntryPoint]:
        stated = self._chosen or [entry for entry in self._stated if entry.role == Role.SIGNATURE]
        if not stated and self._nodes and (model := model_of(self._module)):
            stated = signature_entries(model.meta_graph, self._module)
        return [*(entry for entry in self._stated if entry.role == Role.USER), *stated]

    def resolve(self, entry: EntryPoint) -> EntryPoint:
        """The entry point with a tensor in the place of each key. A name that is neither is an error."""
        keys = [port.tensor for port in entry.feeds + entry.fetches if port.tensor.node not in self._nodes]
        having_all = [s for s in self._signatures if all(_ports(s, key) for key in keys)] if keys else []
        fetches = [found for port in entry.fetches for found in self._output("fetch", port, having_all)]
        targets = [
            found.tensor.node
            for name in entry.targets
            for found in self._output("target", Port(TensorId(name)), having_all)
        ]
        entry = replace(entry, fetches=tuple(fetches), targets=tuple(targets))
        running = self._running(entry) if keys else set[Operation]()
        feeds = [found for port in entry.feeds for found in self._input(port, having_all, running)]
        return replace(entry, feeds=tuple(dict.fromkeys(feeds)))

    def input_nodes(self, name: TensorId) -> list[str]:
        if name.node in self._nodes:
            return [name.node]
        options = self._options(name, (), is_input=True).values()
        return list(dict.fromkeys(port.tensor.node for ports in options for port in ports))

    def with_signature_inputs(self, entry: EntryPoint) -> EntryPoint:
        """Outputs that are fetched by key bring the inputs that they need, with their keys."""
        fetched, fed = {(p.key, p.tensor) for p in entry.fetches if p.key}, {p.tensor for p in entry.feeds}
        if not fetched:
            return entry
        running, added = self._running(entry), dict[TensorId, Port]()
        for signature in self._signatures:
            if any((port.key, port.tensor) in fetched for port in signature.fetches):
                for port in signature.feeds:
                    if port.tensor not in fed and self._nodes.get(port.tensor.node) in running:
                        added.setdefault(port.tensor, Port(port.tensor, port.key))
        return replace(entry, feeds=(*entry.feeds, *added.values()))

    def warn_of_hidden_keys(self, entry: EntryPoint) -> None:
        for given in dict.fromkeys(port.tensor for port in entry.feeds + entry.fetches if not port.key):
            meant = [port.tensor for signature in self._signatures for port in _ports(signature, given)]
            if given.node in self._nodes and meant and given not in meant:
                LOG.warning(
                    "'%s' is taken as a node's name; the signature's key of that name refers to '%s'",
                    given,
                    meant[0].with_port(),
                )

    def _running(self, entry: EntryPoint) -> set[Operation]:
        cut = {self._nodes.get(port.tensor.node) for port in entry.feeds}
        roots: list[Operation] = [self._nodes[name] for name in entry.roots]
        return reachable(roots, lambda op: () if op in cut else predecessors(op))

    def _output(self, role: str, port: Port, preferred: Sequence[EntryPoint]) -> list[Port]:
        if port.tensor.node in self._nodes:
            return [port]
        with within(f"{role} '{port.tensor}'"):
            options = self._options(port.tensor, preferred, is_input=False)
            return [replace(port, tensor=p.tensor, key=p.key) for p in _only(options)]

    def _input(self, port: Port, preferred: Sequence[EntryPoint], running: set[Operation]) -> list[Port]:
        """A key that several signatures have means those of their inputs that the run needs."""
        if port.tensor.node in self._nodes:
            return [port]
        with within(f"feed '{port.tensor}'"):
            everywhere = [p for ports in self._options(port.tensor, (), True).values() for p in ports]
            found = [p for p in everywhere if self._nodes.get(p.tensor.node) in running]
            found = found or (
                everywhere if self._chosen else _only(self._options(port.tensor, preferred, True))
            )
            if (port.shape is not None or port.dtype) and len(parts := {p.key for p in found}) > 1:
                raise TfgError(
                    f"it consists of several tensors; give the type of each: {some_of(sorted(parts))}"
                )
            return [replace(port, tensor=p.tensor, key=p.key) for p in found]

    def _options(
        self, key: TensorId, preferred: Sequence[EntryPoint], is_input: bool
    ) -> dict[str, list[Port]]:
        """What the key means in each signature that has it."""
        for signatures in (preferred, self._signatures):
            if options := {s.name: ports for s in signatures if (ports := _ports(s, key, is_input))}:
                return options
        raise TfgError(f"there is no node '{key.node}'{self._hint(key.node, is_input)}")

    def _hint(self, name: str, is_input: bool) -> str:
        inputs = dict.fromkeys(port.key for s in self._signatures for port in s.feeds if port.key)
        outputs = dict.fromkeys(port.key for s in self._signatures for port in s.fetches if port.key)
        of_signatures = {
            port.tensor.node
            for entry in self._stated
            if entry.role == Role.SIGNATURE
            for port in entry.feeds + entry.fetches
        }
        of_signatures -= {port.tensor.node for s in self._chosen for port in s.feeds + s.fetches}
        names = self._nodes.keys() - of_signatures if self._chosen else self._nodes
        if near := did_you_mean(name, inputs if is_input else outputs) or did_you_mean(name, names):
            return near
        nodes: list[NodeOp] = list(self._nodes.values())
        lists = {
            "inputs": [*inputs] or [*map(str, likely_inputs(nodes))],
            "outputs": [*outputs] or [*map(str, likely_outputs(nodes))],
        }
        return "".join(f"; likely {side}: {some_of(found)}" for side, found in lists.items() if found)


def _ports(signature: EntryPoint, key: TensorId, is_input: bool = False) -> list[Port]:
    """A key may be both an input's and an output's."""
    spellings = key.with_port(), key.node if key.port == 0 else str(key)
    sides = (signature.feeds, signature.fetches) if is_input else (signature.fetches, signature.feeds)
    for ports in sides:
        if found := [port for port in ports if port.key in spellings]:
            return found
        if found := [port for port in ports if _is_part(port.key, str(key))]:
            return found
    return []


def _is_part(key: str, whole: str) -> bool:
    head, _, part = key.rpartition("/")
    return head == whole and (part.isdecimal() or part in ("values", "indices", "dense_shape"))


def _only(options: dict[str, list[Port]]) -> list[Port]:
    for name in ("user", DEFAULT_SIGNATURE):
        if name in options:
            return options[name]
    if len({tuple(port.tensor for port in ports) for ports in options.values()}) > 1:
        raise TfgError(f"several signatures have this key; choose one with --signature: {', '.join(options)}")
    return next(iter(options.values()))
