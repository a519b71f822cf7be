"""Plugins: Python modules that bring passes, op signatures, kernels, shape rules and gradient rules."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from xdsl.passes import ModulePass

from tfg_dialect.errors import LOG, TfgError, describe_exception, within
from tfg_dialect.transforms.infrastructure.registry import PASSES, PLUGINS

__all__ = ["PLUGIN_PASSES", "load_installed_plugins", "load_plugin"]

PLUGIN_PASSES: dict[str, Callable[[], type[ModulePass]]] = {}

_GROUP = "tfg_dialect.plugins"


def load_plugin(source: str | os.PathLike[str]) -> ModuleType:
    """Imports `source`, a `.py` file or a module, and makes the pass classes in it known by their names."""
    plugin = _load(os.fspath(source))
    PLUGINS[plugin.__name__] = plugin
    return plugin


def _load(name: str) -> ModuleType:
    with within(f"plugin {name}"):
        # A file without a suffix may be a program that has the name of its module.
        is_file = name.endswith(".py") or os.sep in name or ("." in name and Path(name).is_file())
        if is_file and not Path(name).is_file():
            raise TfgError("there is no such file")
        try:
            plugin = _import_file(Path(name).resolve()) if is_file else importlib.import_module(name)
        except TfgError:
            raise
        except Exception as error:
            raise TfgError(describe_exception(error)) from error
        for found in list(vars(plugin).values()):
            if _is_plugin_pass(found):
                _add_pass(found)
    return plugin


@cache
def load_installed_plugins() -> None:
    """A broken package gets a warning, since it must not stop work that does not need it."""
    for entry in sorted(entry_points(group=_GROUP), key=lambda entry: entry.name):
        try:
            _load(entry.module)
        except TfgError as error:
            LOG.warning("%s", error)


@cache
def _import_file(path: Path) -> ModuleType:
    name = path.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise TfgError("it is not a .py file")
    # Dataclasses look their module up by name.
    plugin = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # For the files beside it, which must not hide a library.
    try:
        spec.loader.exec_module(plugin)
    except BaseException:
        del sys.modules[name]
        raise
    return plugin


def _is_plugin_pass(found: object) -> bool:
    return (
        inspect.isclass(found)
        and issubclass(found, ModulePass)
        and not inspect.isabstract(found)
        and "name" in vars(found)
        and found.__module__.partition(".")[0] not in ("tfg_dialect", "xdsl")
    )


def _add_pass(pass_class: type[ModulePass]) -> None:
    earlier = PASSES.get(pass_class.name) or PLUGIN_PASSES.get(pass_class.name)
    if earlier is not None and earlier() is not pass_class:
        raise TfgError(f"there is already a pass '{pass_class.name}', in {earlier().__module__}")
    PLUGIN_PASSES[pass_class.name] = lambda: pass_class
