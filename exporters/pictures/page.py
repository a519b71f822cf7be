"""A module, or a difference, as one HTML file that needs no network."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from tfg_dialect.errors import TfgError
from tfg_dialect.exporters.pictures.changes import Change, Comparison
from tfg_dialect.exporters.pictures.diagram import attribute_text, diagrams_of, printable

__all__ = ["comparison_page", "has_layout_library", "module_page"]


def _layout_library() -> Path | None:
    """Netron's package holds a maintained build of dagre. Netron itself is not imported."""
    spec = find_spec("netron")
    path = Path(spec.origin).with_name("dagre.js") if spec and spec.origin else None
    return path if path is not None and path.is_file() else None


def has_layout_library() -> bool:
    return _layout_library() is not None


def module_page(module: ModuleOp) -> str:
    return comparison_page(map(Comparison, diagrams_of(module)))


def comparison_page(comparisons: Iterable[Comparison]) -> str:
    if (library := _layout_library()) is None:
        raise TfgError("HTML needs a layout library: install tfg-opt's extra 'html', or `pip install netron`")
    here = files(__package__ or "")
    parts = {
        # Without a "<", no name can end the script or open a comment.
        "DATA": json.dumps([*map(_body, comparisons)], separators=(",", ":")).replace("<", "\\u003c"),
        "LAYOUT": library.read_text(encoding="utf-8"),
        "VIEWER": (here / "viewer.js").read_text(encoding="utf-8"),
    }
    template = (here / "viewer.html").read_text(encoding="utf-8")
    return re.sub(r"@(DATA|LAYOUT|VIEWER)@", lambda found: parts[found[1]], template)


def _facts(attributes: Mapping[str, Attribute], change: Change | None) -> dict[str, Any]:
    return {
        "attributes": [[printable(key), attribute_text(value)] for key, value in attributes.items()],
        **({"change": change.kind, "details": [*map(printable, change.details)]} if change else {}),
    }


def _body(comparison: Comparison) -> dict[str, Any]:
    diagram = comparison.diagram
    indices = {name: index for index, name in enumerate(diagram.boxes)}
    nodes = [
        {
            "name": printable(name),
            "op": printable(box.op_type),
            "edges": [[indices[edge.source], edge.port, edge.label] for edge in box.edges],
            "outputs": box.outputs,
            "callees": [*map(printable, box.callees)],
            **_facts(box.attributes, comparison.changes.get(name)),
        }
        for name, box in diagram.boxes.items()
    ]
    function = diagram.function and printable(diagram.function)
    return {"function": function, "nodes": nodes, **_facts(diagram.attributes, comparison.own)}
