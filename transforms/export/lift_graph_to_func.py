from __future__ import annotations

from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.lifting import lift_graph
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.module import find_graph
from tfg_dialect.model.interface import (
    Role,
    set_checked_interface,
    stated_interface,
)
from tfg_dialect.model.keys import entry_named
from tfg_dialect.transforms.infrastructure.passes import TfgPass

__all__ = ["LiftGraphToFunc"]


@dataclass(frozen=True)
class LiftGraphToFunc(TfgPass):
    """Converts the graph into a function named `_mlir_lifted_graph`.

    Feeds become arguments, fetches become results, and targets become control results. Each option overrides
    the corresponding part of the interface. `tfg-lower-func-to-graph` converts the function back.

    The pass exists for compatibility with TensorFlow's tfg-opt. The passes here work on the graph directly.
    """

    name = "tfg-lift-graph-to-func"
    forms = ~Form.PLAIN

    feeds: tuple[str, ...] = field(default=(), metadata={"help": "The tensors that become arguments."})
    fetches: tuple[str, ...] = field(default=(), metadata={"help": "The tensors that become results."})
    control_rets: tuple[str, ...] = field(
        default=(), metadata={"help": "The nodes that become control results."}
    )

    def run(self, module: ModuleOp) -> bool:
        if find_graph(module) is None:
            return False
        if self.feeds or self.fetches or self.control_rets:
            self._restate_interface(module)
        lift_graph(module)
        return True

    def _restate_interface(self, module: ModuleOp) -> None:
        before = stated_interface(module)
        entry = entry_named(module, self.feeds, self.fetches, self.control_rets)
        for old in before.entries:
            if old.role == Role.USER:
                entry = replace(entry if entry.roots else old, feeds=entry.feeds or old.feeds)
        others = (old for old in before.entries if old.role != Role.USER)
        set_checked_interface(module, replace(before, entries=(*others, entry)))
