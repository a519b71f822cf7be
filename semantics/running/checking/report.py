"""What a check compared, and what it could not."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import starmap

from tfg_dialect.errors import counted, some_of

__all__ = ["CheckReport"]


@dataclass(repr=False)
class CheckReport:
    """`checked` has the results that were compared after every pass, and `unchecked` why others were not.

    `left_out` has the parts of a model that nobody asked to run, such as a signature that freezing drops.

    `input_sets` counts the runs of each version, `rewritten_nodes_run` the changed nodes that they reached,
    and `functions_not_run` the functions of a SavedModel's object graph that they missed.
    `stand_ins` has the ops whose results were made up, and `keys` what a signature calls each result.
    `runtime` names what ran the last version if that was an export: XLA or ONNX Runtime.
    `deviations` has each pass that changes results on purpose, with how far it has moved each of them.
    """

    checked: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    input_sets: int = 0
    stand_ins: list[str] = field(default_factory=list)
    rewritten_nodes_run: int = 0
    functions_not_run: int = 0
    keys: dict[str, str] = field(default_factory=dict)
    runtime: str = ""
    deviations: list[tuple[str, dict[str, str]]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<CheckReport: {self.summary()}>"

    def summary(self) -> str:
        """The report in one line of plain words."""
        if self.checked:
            names = [*dict.fromkeys(self.keys.get(name, name) for name in self.checked)]
            verb = ("is" if len(self.checked) == 1 else "are") + (" otherwise" if self.deviations else "")
            text = f"{counted(len(self.checked), 'result')} ({some_of(names, 4)}) {verb} unchanged"
            text += f" on {counted(self.input_sets, 'set')} of inputs"
            if self.runtime:
                text += f", in {self.runtime}"
            if self.rewritten_nodes_run:
                text += f", which ran {counted(self.rewritten_nodes_run, 'rewritten node')}"
        else:
            text = "nothing was compared"
        if self.stand_ins:
            text += f"; {some_of(self.stand_ins, 3)} got stand-in values"
        if self.unchecked:
            text += f"; {some_of([self.keys.get(name, name) for name in self.unchecked], 3)} went unchecked"
        if self.functions_not_run:
            text += f"; not run: {counted(self.functions_not_run, 'function')} that no signature calls"
        return "; ".join([*starmap(self._describe_deviations, self.deviations), text])

    def _describe_deviations(self, pass_name: str, moved: dict[str, str]) -> str:
        results = [f"{self.keys.get(name, name)} {how}" for name, how in moved.items()]
        return f"{pass_name} changes {some_of(results, 4)}"
