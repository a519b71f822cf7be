"""Shows modules in Jupyter."""

from __future__ import annotations

import html
import sys

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.ir.module import bodies_of
from tfg_dialect.syntax.printer import module_text

__all__ = ["register_display"]


def register_display() -> None:
    """The class of modules is xDSL's, so IPython is told about it rather than the class being changed."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.display_formatter.formatters["text/html"].for_type(ModuleOp, _display)


def _display(module: ModuleOp) -> str | None:
    from tfg_dialect.exporters.pictures.page import has_layout_library, module_page

    if not bodies_of(module):
        return None
    if not has_layout_library():
        return f"<pre>{html.escape(module_text(module, 16))}</pre>"
    style = "width: 100%; height: 600px; border: 1px solid #ccc"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(module_page(module))}"></iframe>'
