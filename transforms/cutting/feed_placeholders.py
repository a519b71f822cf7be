from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.editing.body import Body
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.attribute_kinds import declared_shape
from tfg_dialect.ir.edges import TensorId
from tfg_dialect.ir.module import graph_of
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.traits import Placeholder
from tfg_dialect.model.interface import EntryPoint, Port, Role, set_interface
from tfg_dialect.semantics.analysis.liveness import cutting_feeds
from tfg_dialect.transforms.infrastructure.passes import TfgPass
from tfg_dialect.transforms.rewriting.placeholders import add_placeholder, fed_dtype, fed_value
from tfg_dialect.transforms.rewriting.stale_shapes import forget_shapes_after, warn_of_contradictions

__all__ = ["FeedPlaceholders", "insert_feed_placeholders"]


@dataclass(frozen=True)
class FeedPlaceholders(TfgPass):
    """Replaces each fed tensor with a new Placeholder, which becomes the feed.

    The Placeholder for `x:1` is named `aot_feed_1/x`. It has the type and shape that the feed states, or else
    those that the graph states. If you give no feeds, the inputs of the model's signatures are used. The
    nodes that produced the fed tensors remain until `tfg-prune` removes them.
    """

    name = "tfg-feed-placeholders"
    forms = Form.PLAIN

    keep_names: bool = field(
        default=False,
        metadata={
            "help": "Name the Placeholder for `x:1` just `x`, or `x_1` if the interface needs another output of `x`."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        return bool(insert_feed_placeholders(module, keep_names=self.keep_names))


def insert_feed_placeholders(module: ModuleOp, *, keep_names: bool = False) -> dict[TensorId, str]:
    """Runs `tfg-feed-placeholders` on `module`. Returns the name of the Placeholder for each fed tensor.

    That of `n:1` is `aot_feed_1/n`, or `n_1` with `keep_names`.
    """
    body = Body(graph_of(module))
    interface = body.interface
    signatures = (entry for entry in interface.entries if entry.role == Role.SIGNATURE)
    feeds = cutting_feeds(body) or {feed.tensor: feed for entry in signatures for feed in entry.feeds}
    for feed in feeds.values():  # Fails, if at all, before anything has changed.
        fed_dtype(feed, body)

    reshaped = [t for t, feed in feeds.items() if feed.shape not in (None, declared_shape(body.node(t.node)))]
    placeholders: dict[TensorId, NodeOp] = {}
    for tensor in sorted(feeds, key=TensorId.with_port):
        name = f"{tensor.node}_{tensor.port}" if keep_names else f"aot_feed_{tensor.port}/{tensor.node}"
        before = body.node(tensor.node) if keep_names else None
        placeholders[tensor] = add_placeholder(feeds[tensor], body, name, before)
        if (value := fed_value(feeds[tensor], body)) is not None:
            body.redirect(value, placeholders[tensor].results[0])
    if keep_names:
        _take_over_names(placeholders, body)

    names = {tensor: placeholder.node_name for tensor, placeholder in placeholders.items()}
    if names:
        set_interface(module, replace(interface, entries=tuple(_remap(e, names) for e in interface.entries)))
    if reshaped:
        forget_shapes_after([placeholders[tensor] for tensor in reshaped], module)
        warn_of_contradictions(module)
    return names


def _take_over_names(placeholders: Mapping[TensorId, NodeOp], body: Body) -> None:
    entries = body.interface.entries
    ports = (port.tensor for entry in entries for port in entry.feeds + entry.fetches)
    taken = {tensor.node for tensor in ports if tensor not in placeholders}
    taken.update(target for entry in entries for target in entry.targets)
    for tensor in sorted(placeholders):
        old, new = body.node(tensor.node), placeholders[tensor]
        if old.has_trait(Placeholder):
            body.replace(old, new)
        elif tensor.node not in taken:
            taken.add(tensor.node)
            body.rename(old, body.fresh_name(f"{tensor.node}/replaced"))
            body.rename(new, tensor.node)
            new.device = old.device


def _remap(entry: EntryPoint, names: Mapping[TensorId, str]) -> EntryPoint:
    def remapped(ports: tuple[Port, ...]) -> tuple[Port, ...]:
        return tuple(replace(p, tensor=TensorId(names[p.tensor])) if p.tensor in names else p for p in ports)

    return replace(entry, feeds=remapped(entry.feeds), fetches=remapped(entry.fetches))
