"""A module in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.exporters.views.outline import CONTROL, Outline, outlines_of, printable

__all__ = ["module_dot"]

_MAX_LABEL = 200


def _label(*lines: str) -> str:
    """Graphviz reads escapes such as \\N, and entities such as &lt;, even inside quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    shown = (line if len(line) <= _MAX_LABEL else f"...{line[-_MAX_LABEL:]}" for line in lines)
    return '"' + "\\n".join(printable(line).translate(escapes) for line in shown) + '"'


def module_dot(module: ModuleOp) -> str:
    """Each function is a cluster. Names occur only in labels."""
    lines = ["digraph {", '  node [shape=box, style=rounded, fontname="Helvetica"];', "  edge [fontsize=10];"]
    for number, outline in enumerate(outlines_of(module)):
        if outline.function is None:
            lines += (f"  {line}" for line in _statements(outline, number))
        else:
            lines += [f"  subgraph cluster_{number} {{", f"    label={_label(outline.function)};"]
            lines += [*(f"    {line}" for line in _statements(outline, number)), "  }"]
    return "\n".join([*lines, "}\n"])


def _statements(outline: Outline, number: int) -> Iterator[str]:
    ids = {name: f"n{number}_{index}" for index, name in enumerate(outline.boxes)}
    for name, box in outline.boxes.items():
        yield f"{ids[name]} [label={_label(name, box.op_type)}];"
        for edge in box.edges:
            text = edge.label if edge.port == "0" else f":{edge.port} {edge.label}".strip()
            style = " [style=dashed]" if edge.port == CONTROL else f" [label={_label(text)}]" if text else ""
            yield f"{ids[edge.source]} -> {ids[name]}{style};"
