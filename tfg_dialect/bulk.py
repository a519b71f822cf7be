"""Pauses Python's garbage collector during work that makes many objects and frees few."""

from __future__ import annotations

import gc
from collections.abc import Generator
from contextlib import contextmanager

__all__ = ["collector_paused", "collector_running"]


@contextmanager
def collector_paused() -> Generator[None]:
    """The cyclic collector would walk the growing IR again and again, and find nothing to free."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def collector_running() -> Generator[None]:
    """For a part of such work that does leave cycles behind."""
    was_enabled = gc.isenabled()
    gc.enable()
    try:
        yield
    finally:
        if not was_enabled:
            gc.disable()
