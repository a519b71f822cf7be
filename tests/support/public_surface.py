"""Describes all that users may rely on: names, members, parameters, flags, passes and options.

It reaches the package only through public names and entry points, so that it works on every release.
"""

import argparse
import ast
import dataclasses
import enum
import inspect
import re
import sys
import textwrap
from contextlib import suppress
from importlib.metadata import distribution
from unittest import mock

import tfg_dialect
from tfg_dialect import rules

OPERATORS = {"__call__", "__contains__", "__getattr__", "__getitem__", "__iter__", "__len__", "__or__"}


def public_surface(with_inherited=False):
    """A description for each name. `with_inherited` adds the members that classes have from other packages."""
    surface = {}
    for module in (tfg_dialect, rules):
        for name in module.__all__:
            surface |= _public_name(f"{module.__name__}.{name}", getattr(module, name), with_inherited)
    entry_points = distribution("tfg-opt").entry_points
    for command in entry_points.select(group="console_scripts"):
        surface |= _flags(command)
    for universe in entry_points.select(group="xdsl.universe"):
        for name, load in universe.load().all_passes.items():
            surface |= _options(name, load())
    return dict(sorted(surface.items()))


def _public_name(name, value, with_inherited):
    if not inspect.isclass(value):
        return {name: _function(value) if inspect.isroutine(value) else {"kind": "value"}}
    bases = [base.__name__ for base in value.__mro__[1:] if base.__name__ in tfg_dialect.__all__]
    found = {name: {"kind": "class", "bases": sorted(bases)}}
    for owner in reversed(value.__mro__):
        if with_inherited or _is_ours(owner):
            found |= {f"{name}.{member}": description for member, description in _members(value, owner)}
    return found


def _is_ours(owner):
    return owner.__module__.startswith("tfg_dialect")


def _members(public_class, owner):
    for field in dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ():
        if not field.name.startswith("_"):
            yield field.name, {"kind": "attribute"}
    for name, member in vars(owner).items():
        is_constructor = name in ("__init__", "__new__") and not issubclass(owner, enum.Enum)
        if not name.startswith("_") or name in OPERATORS or is_constructor:
            with suppress(ValueError):  # A method that is written in C may have no signature.
                yield name, _member(public_class, name, member)
    for name in _assigned_to_self(owner) if _is_ours(owner) else ():
        yield name, {"kind": "attribute", "is_writable": True}


def _assigned_to_self(owner):
    tree = ast.parse(textwrap.dedent(inspect.getsource(owner)))
    targets = [n for n in ast.walk(tree) if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store)]
    return {n.attr for n in targets if ast.unparse(n.value) == "self" and not n.attr.startswith("_")}


def _member(public_class, name, member):
    if isinstance(actual := getattr(public_class, name, None), enum.Enum):
        return {"kind": "enum member", "value": actual.value}
    if isinstance(member, property) and member.fset:
        return {"kind": "attribute", "is_writable": True}
    if inspect.isroutine(actual) and callable(actual):
        return _function(actual)
    return {"kind": "attribute"}


def _function(function):
    parameters = [
        {"name": p.name, "kind": p.kind.description} | _default(p.default, p.empty)
        for p in inspect.signature(function).parameters.values()
    ]
    return {"kind": "function", "parameters": parameters}


def _default(value, missing):
    if value is missing:
        return {}
    # The name of a private function, and an object's address, are nothing to rely on.
    return {
        "default": "a function"
        if inspect.isroutine(value)
        else re.sub(r"<.* at 0x\w+>", "an object", repr(value))
    }


def _flags(command):
    positional_count, found = 0, {}
    for action in _parser_of(command)._actions:
        description = {"kind": "flag", "nargs": action.nargs, "is_required": action.required}
        description |= _default(action.default, argparse.SUPPRESS)
        if action.choices is not None:
            description["choices"] = sorted(map(str, action.choices))
        positional_count += not action.option_strings
        for flag in action.option_strings or [f"argument {positional_count}"]:
            found[f"{command.name} {flag}"] = description
    return found


class _Parsing(BaseException):
    """Stops a command when its parser is complete."""


def _parser_of(command):
    def stop(parser, *_, **__):
        raise _Parsing(parser)

    with (
        mock.patch.object(argparse.ArgumentParser, "parse_known_args", stop),
        mock.patch.object(sys, "argv", [""]),
    ):
        try:
            command.load()()
        except _Parsing as parsing:
            return parsing.args[0]
    raise AssertionError(f"{command.name} did not parse its arguments")


def _options(name, pass_class):
    found = {f"pass {name}": {"kind": "pass"}}
    for field in dataclasses.fields(pass_class):
        is_made = field.default_factory is not dataclasses.MISSING
        default = field.default_factory() if is_made else field.default
        found[f"pass {name} {field.name}"] = {"kind": "option"} | _default(default, dataclasses.MISSING)
    return found
