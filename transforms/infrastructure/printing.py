"""A pass that shows what an analysis finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.semantics.analysis.dataflow.analyses import DataflowAnalysis
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["PrintAnalysis"]


@dataclass(frozen=True)
class PrintAnalysis(TfgPass):
    """Prints the facts that a dataflow analysis finds, and changes nothing."""

    forms = Form.REGIONS
    analysis: ClassVar[type[DataflowAnalysis[Any]]]
    """A subclass gives this and its `name`."""

    def run(self, module: ModuleOp) -> bool:
        print(analyses_of(module).get(self.analysis).to_text())
        return False
