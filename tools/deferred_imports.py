"""Keeps a command from importing what a library asks for and the run never uses."""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from tfg_dialect.tools.memory import uncounted_memory

__all__ = ["import_numpy", "import_onnx_ir_quickly", "keep_numpy_small"]

_FOR_ARITHMETIC_ON_SIZES = "sympy", "onnx_ir._symbolic_shapes"


class _Deferred(ModuleType):
    """Stands in for a module, and imports that when it is first used."""

    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def import_numpy() -> None:
    """It reserves room for a thread on each core. That is mostly never used, so the memory limit leaves it out."""
    # OpenBLAS's idle threads would spin for a while after their start, and slow the rest of the imports.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    with uncounted_memory():
        importlib.import_module("numpy")


def keep_numpy_small() -> None:
    """For a run that computes nothing. Should it need NumPy after all, that then starts no threads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def import_onnx_ir_quickly() -> None:
    """It imports SymPy, which takes a quarter of a small export and has no part in it."""
    stand_ins = {name: _Deferred(name) for name in _FOR_ARITHMETIC_ON_SIZES if name not in sys.modules}
    sys.modules.update(stand_ins)
    with suppress(ImportError):  # The export names the extra that is missing.
        importlib.import_module("onnx_ir")
    for name, stand_in in stand_ins.items():
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
