"""Turns what a user asks for into a module's interface."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.api.handle_feeds import with_handles_as_variables
from tfg_dialect.api.inner_names import inline_to_reach
from tfg_dialect.errors import TfgError, some_of, within
from tfg_dialect.importers.config import Config, entry_from_config, parse_feed
from tfg_dialect.importers.files import read_message
from tfg_dialect.model.interface import (
    EntryPoint,
    Interface,
    Port,
    Role,
    set_checked_interface,
    stated_interface,
    user_entry,
)
from tfg_dialect.model.keys import Keys
from tfg_dialect.model.loaders import loader_collections
from tfg_dialect.model.meta_graph_interface import without_idle_locals
from tfg_dialect.model.object_graph import function_paths
from tfg_dialect.model.parts import model_of
from tfg_dialect.proto.schemas import Proto, adopt

__all__ = ["Selection"]


@dataclass(frozen=True)
class Selection:
    entry: EntryPoint
    signatures: tuple[str, ...] = ()
    keeps_support: bool = False
    """Whether a model's saver and initializers stay beside the user's fetches, as a loader needs them."""

    @classmethod
    def of(
        cls,
        feeds: Iterable[str | Port] = (),
        fetches: Iterable[str] = (),
        targets: Iterable[str] = (),
        signature: str | Iterable[str] | None = None,
        config: str | os.PathLike[str] | Proto | None = None,
    ) -> Selection:
        """A single string counts as a list of one."""
        feeds, fetches, targets = ([x] if isinstance(x, str) else list(x) for x in (feeds, fetches, targets))  # pyright: ignore
        entry = user_entry([parse_feed(f) if isinstance(f, str) else f for f in feeds], fetches, targets)
        signatures = tuple(dict.fromkeys([signature] if isinstance(signature, str) else signature or ()))
        if config is None:
            return cls(entry, signatures)
        if isinstance(config, str | os.PathLike):
            with within(config):
                base = entry_from_config(read_message(Path(config), Config))
        else:
            base = entry_from_config(adopt(config))
        lists = {key: getattr(base, key) + getattr(entry, key) for key in ("feeds", "fetches", "targets")}
        return cls(replace(entry, **lists, variables=base.variables), signatures)

    def __bool__(self) -> bool:
        return bool(self.entry.roots or self.entry.feeds or self.signatures)

    def apply(self, module: ModuleOp) -> None:
        """On an error the module keeps the interface that it had."""
        inline_to_reach(module, [*self.entry.roots, *(port.tensor.node for port in self.entry.feeds)])
        interface, entry = stated_interface(module), self.entry
        chosen = [_signature(module, interface, name) for name in self.signatures]
        if entry.roots or entry.feeds:
            keys = Keys(module, chosen)
            entry = keys.resolve(entry)
            keys.warn_of_hidden_keys(entry)
            entry = with_handles_as_variables(module, entry if chosen else keys.with_signature_inputs(entry))
        if chosen:
            marked = (replace(signature, is_chosen=len(chosen) > 1) for signature in chosen)
            objects = (e for e in interface.entries if e.role == Role.OBJECT_GRAPH)
            interface = replace(
                interface, entries=(*marked, *_support(module, interface, [*chosen, entry]), *objects)
            )
        if entry.roots and not chosen:
            interface = Interface(
                (entry, *(_support(module, interface, [entry]) if self.keeps_support else ()))
            )
        elif entry.roots or entry.feeds:
            interface = replace(interface, entries=(*interface.entries, entry))
        set_checked_interface(module, interface)


def _signature(module: ModuleOp, interface: Interface, name: str) -> EntryPoint:
    """One of the model's signatures, or else a new one for the function of that path in its object graph."""
    signatures = {entry.name: entry for entry in interface.entries if entry.role == Role.SIGNATURE}
    if name in signatures:
        return signatures[name]
    functions = function_paths(module)
    if name not in functions:
        others = f", and the functions {some_of(functions)}" if functions else ""
        raise TfgError(
            f"there is no signature '{name}'; the model has {', '.join(signatures) or 'none'}{others}"
        )
    from tfg_dialect.api.function_signatures import add_function_signature  # Few runs need it.

    with within(f"function '{name}'"):
        return add_function_signature(module, name)


def _support(module: ModuleOp, interface: Interface, serving: list[EntryPoint]) -> list[EntryPoint]:
    """What a loader needs in order to give variables and tables their content."""
    model = model_of(module) if any(entry.role == Role.COLLECTION for entry in interface.entries) else None
    collections = loader_collections(model.meta_graph) if model else ()
    support = [
        entry
        for entry in interface.entries
        if entry.role in (Role.SAVER, Role.INITIALIZER)
        or (entry.role == Role.COLLECTION and entry.name in collections)
    ]
    return without_idle_locals(support, serving, model.meta_graph, module) if model else support
