"""A node's debug info to and from its location."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from xdsl.dialects.builtin import CallSiteLoc, FusedLoc, LocationAttr, NameLoc, NoneAttr, StringAttr

from tfg_dialect.proto.schemas import Proto

__all__ = ["decode_debug_info", "encode_debug_info"]


def _name_location(name: str) -> NameLoc:
    return NameLoc(StringAttr(name), NoneAttr())


def _fused(names: Iterable[str]) -> FusedLoc:
    return FusedLoc(tuple(map(_name_location, names)), NoneAttr())


def _names_in(location: Any) -> list[str]:
    parts = location.locations if isinstance(location, FusedLoc) else [location]  # pyright: ignore
    return [part.desc.data for part in parts if isinstance(part, NameLoc)]  # pyright: ignore


def decode_debug_info(info: Proto) -> LocationAttr:
    """`"node@function"` for each origin. What cannot be paired so is `callsite(nodes at functions)`."""
    nodes, functions = list(info.original_node_names), list(info.original_func_names)
    if not nodes or len(functions) > len(nodes) or "" in functions or any("@" in node for node in nodes):
        return CallSiteLoc(_fused(nodes), _fused(functions))
    origins = [f"{node}@{function}" if function else node for node, function in zip_longest(nodes, functions)]
    return _name_location(origins[0]) if len(origins) == 1 else _fused(origins)


def encode_debug_info(location: LocationAttr, info: Proto) -> None:
    """Leaves `info` unset if the location names no node."""
    if isinstance(location, CallSiteLoc):
        if isinstance(location.callee, FusedLoc) and isinstance(location.caller, FusedLoc):
            info.SetInParent()
            info.original_node_names.extend(_names_in(location.callee))
            info.original_func_names.extend(_names_in(location.caller))
        return
    for origin in _names_in(location):
        node, _, function = origin.partition("@")
        info.original_node_names.append(node)
        if function:
            info.original_func_names.append(function)
