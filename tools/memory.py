"""Limits a command's memory, so that it ends with an error before the system has to kill it.

A timer watches steady growth. The system's own limit stands a little higher, and stops one huge request. It cannot
do both, since Python may hang and libraries may abort when they are refused even a few bytes.
"""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfg_dialect.errors import TfgError

__all__ = ["lift_memory_limit", "limited_memory", "uncounted_memory"]

_VARIABLE = "TFG_MEMORY_GIB"
_DEFAULT_GIB = 8
_SHARE_OF_MACHINE = 0.75
_MARGIN_BYTES = 2**28
_TICK_SECONDS = 0.02
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

# Other systems lack this limit, or do not count large blocks against it.
if sys.platform == "linux":
    import resource

    _INHERITED = resource.getrlimit(resource.RLIMIT_DATA)


class _OverLimit(BaseException):
    """It may come anywhere, and so no `except Exception` may take it for a failure of the code it guards."""


class _Limit:
    """The one in force, as the number of bytes that `_used_bytes` may reach."""

    allowed: float | None = None

    def impose(self, allowed: float) -> None:
        if sys.platform == "linux":
            self.allowed = allowed
            refused = min(allowed + _MARGIN_BYTES, 2**62, *(limit for limit in _INHERITED if limit >= 0))
            resource.setrlimit(resource.RLIMIT_DATA, (int(refused), _INHERITED[1]))
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)

    def watch(self, *_: object) -> None:
        if self.allowed is not None and _used_bytes() > self.allowed:
            lift_memory_limit()
            raise _OverLimit


_LIMIT = _Limit()


def lift_memory_limit() -> None:
    if sys.platform == "linux":
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, _INHERITED)
        _LIMIT.allowed = None


@contextmanager
def limited_memory() -> Generator[None]:
    """Raises an error that names the limit. What is in use at the start does not count."""
    if sys.platform != "linux" or threading.current_thread() is not threading.main_thread():
        yield
        return
    gib = _chosen_gib() or min(_DEFAULT_GIB, _SHARE_OF_MACHINE * _machine_bytes() / 2**30)
    signal.signal(signal.SIGVTALRM, _LIMIT.watch)
    try:
        try:
            _LIMIT.impose(_used_bytes() + gib * 2**30)
            yield
        finally:
            lift_memory_limit()  # Even the message needs memory.
    except (MemoryError, _OverLimit):
        raise TfgError(
            f"out of memory; a run may take {gib:.3g} GiB, unless {_VARIABLE} allows more"
        ) from None


@contextmanager
def uncounted_memory() -> Generator[None]:
    """What the process takes inside does not count against the limit."""
    if (allowed := _LIMIT.allowed) is None:
        yield
        return
    lift_memory_limit()
    left = allowed - _used_bytes()
    yield
    _LIMIT.impose(_used_bytes() + left)


def _used_bytes() -> int:
    """What the system's limit counts. Mapped files, such as checkpoints, are no part of it."""
    with suppress(OSError):
        return int(Path("/proc/self/statm").read_bytes().split()[5]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _machine_bytes() -> int:
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):  # Without a limit, the file says `max`.
        return min(installed, int(_CONTAINER_LIMIT.read_bytes()))
    return installed


def _chosen_gib() -> float | None:
    if not (text := os.environ.get(_VARIABLE)):
        return None
    try:
        gib = float(text)
    except ValueError:
        gib = math.nan
    if not gib > 0:
        raise TfgError(f"{_VARIABLE} is '{text}', but must be a number above 0, such as 32")
    return gib
