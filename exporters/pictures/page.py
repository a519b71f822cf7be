"""A module, or a difference, as one HTML file that needs no network."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.pictures.changes import Comparison
from tfg_dialect.exporters.pictures.diagram import Diagram, diagrams_of, printable
from tfg_dialect.exporters.pictures.page_data import page_data
from tfg_dialect.exporters.pictures.parts import assign_parts
from tfg_dialect.ir.order import post_order

__all__ = ["comparison_page", "has_layout_library", "module_page", "page_diagrams"]

_IMPORT = re.compile(r"^import .* from './(.*)';\n", re.MULTILINE)


def _layout_library() -> Path | None:
    """Netron's package holds a maintained build of dagre. Netron itself is not imported."""
    spec = find_spec("netron")
    path = Path(spec.origin).with_name("dagre.js") if spec and spec.origin else None
    return path if path is not None and path.is_file() else None


def has_layout_library() -> bool:
    return _layout_library() is not None


def page_diagrams(module: ModuleOp) -> list[Diagram]:
    """The diagrams with all that a page shows of them."""
    assign_parts(diagrams := diagrams_of(module, with_entries=True))
    return diagrams


def module_page(module: ModuleOp) -> str:
    return _page(page_data([*map(Comparison, page_diagrams(module))]))


def comparison_page(comparisons: Sequence[Comparison], old_file: str, new_file: str) -> str:
    return _page({**page_data(comparisons), "compared": [printable(old_file), printable(new_file)]})


def _viewer_file(name: str) -> str:
    return (files(__package__ or "") / "viewer" / name).read_text(encoding="utf-8")


def _viewer_script() -> str:
    """A page that is opened from a disk cannot import modules, so they are joined, each after its imports."""
    names = post_order(["main.js"], lambda name: _IMPORT.findall(_viewer_file(name)))
    return "\n".join(_IMPORT.sub("", _viewer_file(name)) for name in names)


def _page(data: dict[str, Any]) -> str:
    if (library := _layout_library()) is None:
        raise TfgError(
            "writing HTML needs a layout library: install tfg-opt's extra 'html', or `pip install netron`"
        )
    parts = {
        # Without a "<", no name can end the script or open a comment.
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        "STYLE": _viewer_file("page.css"),
        "LAYOUT": library.read_text(encoding="utf-8"),
        "VIEWER": _viewer_script(),
    }
    return re.sub(r"@(DATA|STYLE|LAYOUT|VIEWER)@", lambda found: parts[found[1]], _viewer_file("page.html"))
