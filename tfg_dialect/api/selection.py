"""Turns what a user asks for into a module's interface."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError, within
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
from tfg_dialect.proto.schemas import Proto, adopt

__all__ = ["Selection"]

_SUPPORT_ROLES = (Role.SAVER, Role.INITIALIZER, Role.OBJECT_GRAPH)


@dataclass(frozen=True)
class Selection:
    entry: EntryPoint
    signature: str | None = None
    keeps_support: bool = False
    """Whether a model's saver and initializers stay beside the user's fetches, as a loader needs them."""

    @classmethod
    def of(
        cls,
        feeds: Iterable[str | Port] = (),
        fetches: Iterable[str] = (),
        targets: Iterable[str] = (),
        signature: str | None = None,
        config: str | os.PathLike[str] | Proto | None = None,
    ) -> Selection:
        """A single string counts as a list of one."""
        feeds, fetches, targets = ([x] if isinstance(x, str) else list(x) for x in (feeds, fetches, targets))  # pyright: ignore
        entry = user_entry([parse_feed(f) if isinstance(f, str) else f for f in feeds], fetches, targets)
        if config is None:
            return cls(entry, signature)
        if isinstance(config, str | os.PathLike):
            with within(config):
                base = entry_from_config(read_message(Path(config), Config))
        else:
            base = entry_from_config(adopt(config))
        lists = {key: getattr(base, key) + getattr(entry, key) for key in ("feeds", "fetches", "targets")}
        return cls(replace(entry, **lists), signature)

    def __bool__(self) -> bool:
        return bool(self.entry.roots or self.entry.feeds or self.signature is not None)

    def apply(self, module: ModuleOp) -> None:
        """On an error the module keeps the interface that it had."""
        interface = stated_interface(module)
        if self.signature is not None:
            interface = _with_one_signature(interface, self.signature)
        if self.entry.roots and self.signature is None:
            support = (
                e
                for e in interface.entries
                if self.keeps_support and e.role in (Role.SAVER, Role.INITIALIZER)
            )
            interface = Interface((self.entry, *support))
        elif self.entry.roots or self.entry.feeds:
            interface = replace(interface, entries=(*interface.entries, self.entry))
        set_checked_interface(module, interface)


def _with_one_signature(interface: Interface, name: str) -> Interface:
    signatures = {entry.name: entry for entry in interface.entries if entry.role == Role.SIGNATURE}
    if name not in signatures:
        raise TfgError(f"there is no signature '{name}'; the model has {', '.join(signatures) or 'none'}")
    support = (entry for entry in interface.entries if entry.role in _SUPPORT_ROLES)
    return replace(interface, entries=(signatures[name], *support))
