"""A module in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.exporters.pictures.diagram import CONTROL_EDGE, Diagram, diagrams_of, printable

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
    for number, diagram in enumerate(diagrams_of(module)):
        if diagram.function is None:
            lines += (f"  {line}" for line in _statements(diagram, number))
        else:
            lines += [f"  subgraph cluster_{number} {{", f"    label={_label(diagram.function)};"]
            lines += [*(f"    {line}" for line in _statements(diagram, number)), "  }"]
    return "\n".join([*lines, "}\n"])


def _statements(diagram: Diagram, number: int) -> Iterator[str]:
    ids = {name: f"n{number}_{index}" for index, name in enumerate(diagram.boxes)}
    for name, box in diagram.boxes.items():
        yield f"{ids[name]} [label={_label(name, box.op_type)}];"
        for edge in box.edges:
            text = edge.label if edge.port == "0" else f":{edge.port} {edge.label}".strip()
            style = (
                " [style=dashed]" if edge.port == CONTROL_EDGE else f" [label={_label(text)}]" if text else ""
            )
            yield f"{ids[edge.source]} -> {ids[name]}{style};"
