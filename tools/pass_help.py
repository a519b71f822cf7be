"""Describes passes from their docstrings and fields."""

from __future__ import annotations

import dataclasses
import inspect
import textwrap
from collections.abc import Callable, Mapping

from xdsl.passes import ModulePass

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["describe_pass", "list_passes", "summary_of"]

_WIDTH = 106
"""That of the passes' docstrings, without their indentation."""


def summary_of(pass_class: type[ModulePass]) -> str:
    """The first line of the docstring."""
    return (inspect.getdoc(pass_class) or "").partition("\n")[0]


def list_passes(passes: Mapping[str, Callable[[], type[ModulePass]]]) -> str:
    """One line for each pass."""
    width = max(map(len, passes))
    return "\n".join(f"{name:{width}}  {summary_of(passes[name]())}" for name in sorted(passes))


def describe_pass(pass_class: type[ModulePass]) -> str:
    """A field's `help` metadata is the description of that option."""
    lines = [pass_class.name, "", inspect.getdoc(pass_class) or ""]
    if _needs_functions(pass_class):
        lines += [
            "",
            "Any regions are converted to functions while this pass runs, and are converted back afterwards.",
        ]
    options = [field for field in dataclasses.fields(pass_class) if field.init]
    if options:
        lines += ["", "Options:"]
    for option in options:
        default = (
            "required" if option.default is dataclasses.MISSING else f"default: {_spell(option.default)}"
        )
        item = f"- `{option.name.replace('_', '-')}` ({default})"
        if text := option.metadata.get("help"):
            item += f": {text}"
        lines += textwrap.wrap(item, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    return "\n".join(lines)


def _needs_functions(pass_class: type[ModulePass]) -> bool:
    if not issubclass(pass_class, TfgPass) or pass_class.required_fields():
        return Form.REGIONS not in getattr(pass_class, "forms", Form.REGIONS)
    return Form.REGIONS not in pass_class().understood_forms()


def _spell(value: object) -> str:
    if value is None or value in ("", ()):
        return "none"
    return str(value).lower() if isinstance(value, bool) else str(value)
