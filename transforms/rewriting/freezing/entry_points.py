"""The entry points of a frozen graph."""

from __future__ import annotations

from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.editing.colocation import colocated_with, set_colocated_with
from tfg_dialect.errors import LOG, TfgError, some_of
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.names import valid_node_name
from tfg_dialect.ir.uses import producer
from tfg_dialect.model.files import asset_paths
from tfg_dialect.model.input_pipelines import pipeline_values
from tfg_dialect.model.interface import (
    DEFAULT_SIGNATURE,
    MODEL_ROLES,
    EntryPoint,
    Port,
    Role,
    interface_of,
    set_interface,
    stated_interface,
)
from tfg_dialect.model.keys import nothing_to_run
from tfg_dialect.model.meta_graph_interface import model_interface, without_idle_locals
from tfg_dialect.model.parts import model_of

__all__ = [
    "name_after_keys",
    "serving_entries",
    "support_entries",
    "tell_what_runs_first",
    "tell_what_to_feed",
]


def serving_entries(module: ModuleOp) -> list[EntryPoint]:
    """What to freeze for: the user's fetches, or the chosen or default signatures with the user's feeds."""
    entries = interface_of(module).entries
    user = [entry for entry in entries if entry.role == Role.USER]
    signatures = {entry.name: entry for entry in entries if entry.role == Role.SIGNATURE}
    if len(signatures) == 1 or any(entry.is_chosen for entry in entries):
        return [*signatures.values(), *user]
    if DEFAULT_SIGNATURE in signatures:
        others = some_of([name for name in signatures if name != DEFAULT_SIGNATURE])
        LOG.info("only %s is frozen; repeat --signature to keep others too: %s", DEFAULT_SIGNATURE, others)
        return [signatures[DEFAULT_SIGNATURE], *user]
    if signatures:
        raise TfgError(f"choose among the model's signatures with --signature: {', '.join(signatures)}")
    if not any(entry.roots for entry in user):
        raise nothing_to_run(module)
    return user


def support_entries(module: ModuleOp, serving: list[EntryPoint]) -> list[EntryPoint]:
    """The initializer and the saver: as stated, or else the model's own, which `--fetches` sets aside."""
    roles, stated, model = {Role.INITIALIZER, Role.SAVER}, stated_interface(module).entries, model_of(module)
    missing = roles - {entry.role for entry in stated}
    own = model_interface(model.meta_graph, module).entries if model and missing else ()
    entries = [*(e for e in stated if e.role in roles), *(e for e in own if e.role in missing)]
    return without_idle_locals(entries, serving, model.meta_graph, module) if model else entries


def name_after_keys(module: ModuleOp) -> None:
    """Renames each input's Placeholder to its key, and puts an Identity named by its key behind each output."""
    body = Body(graph_of(module))
    interface = body.interface
    signatures = [entry for entry in interface.entries if entry.role in MODEL_ROLES]
    feeds = {feed.tensor: feed.key for entry in signatures for feed in entry.feeds if feed.key}
    fetches = dict.fromkeys(fetch for entry in signatures for fetch in entry.fetches if fetch.key)
    current = {node.node_name: node for node in body.nodes}
    claimed: set[str] = set()

    def claim(key: str) -> str:
        """A valid node name like `key`. An inner node that has it makes way."""
        name = valid_node_name(key)
        name = body.fresh_name(name) if name in claimed else name
        if (holder := body.find(name)) is not None:
            body.rename(holder, body.fresh_name(name))
        claimed.add(name)
        return name

    for tensor, key in feeds.items():
        body.rename(current[tensor.node], claim(key))
    outputs: dict[Port, TensorId] = {}
    for fetch in fetches:
        output = body.add("Identity", [current[fetch.tensor.node].outputs[fetch.tensor.port]])
        body.rename(output, claim(fetch.key))
        outputs[fetch] = TensorId(output.node_name)
    renamed = {name: node.node_name for name, node in current.items()}
    for node in current.values():
        if names := colocated_with(node):
            set_colocated_with(node, (renamed.get(name, name) for name in names))

    def moved(port: Port) -> Port:
        return replace(port, tensor=port.tensor._replace(node=renamed[port.tensor.node]))

    entries = (
        replace(
            entry,
            feeds=tuple(map(moved, entry.feeds)),
            fetches=tuple(replace(p, tensor=outputs[p]) if p in outputs else moved(p) for p in entry.fetches),
            targets=tuple(renamed[name] for name in entry.targets),
        )
        for entry in interface.entries
    )
    set_interface(module, replace(interface, entries=tuple(entries)))


def tell_what_to_feed(module: ModuleOp) -> None:
    """A graph from training may take its input from an iterator or a queue, which nothing fills any more."""
    body = Body(graph_of(module))
    values = [value for value in pipeline_values(body.nodes) if not body.is_fed(value)]
    if names := [TensorId(node.node_name, v.index).with_port() for v in values if (node := producer(v))]:
        LOG.info("the graph reads an input pipeline; to feed it instead, add --feeds %s", ",".join(names))


def tell_what_runs_first(module: ModuleOp) -> None:
    model = model_of(module)
    files = asset_paths(model) if model else {}
    if model and model.checkpoint:
        files[TensorId.parse(model.meta_graph.saver_def.filename_tensor_name)] = model.checkpoint
    entries = stated_interface(module).entries
    restoring = [entry for entry in entries if entry.role == Role.SAVER and entry.targets]
    for entry in [
        *restoring,
        *(entry for entry in entries if entry.role == Role.INITIALIZER and entry.targets),
    ]:
        feeds = [
            f"{feed.tensor.with_port()} = '{files[feed.tensor]}'"
            for feed in entry.feeds
            if feed.tensor in files
        ]
        LOG.info(
            "before the first use, run %s%s; a SavedModel's loader does that itself",
            ", ".join(f"'{name}'" for name in entry.targets),
            f", feeding {', '.join(feeds)}" if feeds else "",
        )
