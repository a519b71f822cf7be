from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from xdsl.dialects.builtin import ModuleOp

from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.marks import LOWER_CONTROL_FLOW
from tfg_dialect.ir.module import bodies_of, functions_of
from tfg_dialect.model.checkpoint.averages import AVERAGE_NAME
from tfg_dialect.model.interface import EntryPoint, set_interface, stated_interface
from tfg_dialect.semantics.analysis.hazards import Hazard, Hazards
from tfg_dialect.semantics.analysis.manager import analyses_of
from tfg_dialect.transforms.cleanup.prune import Prune
from tfg_dialect.transforms.cutting.propagate_const import PropagateConst
from tfg_dialect.transforms.folding.constant_folding import FoldConstants
from tfg_dialect.transforms.functions.instantiate import Instantiate
from tfg_dialect.transforms.functions.specialize import Specialize
from tfg_dialect.transforms.functions.trim_functions import TrimFunctions
from tfg_dialect.transforms.infrastructure.passes import TfgPass, run_step
from tfg_dialect.transforms.rewriting.freezing.entry_points import (
    name_after_keys,
    serving_entries,
    tell_what_runs_first,
    tell_what_to_feed,
)
from tfg_dialect.transforms.rewriting.freezing.variables import Freezing
from tfg_dialect.transforms.rewriting.remarks import without_remarks

__all__ = ["Freeze"]

_MAX_ROUNDS = 20


@dataclass(frozen=True)
class Freeze(TfgPass):
    """Replaces variables with constants that hold their values from the checkpoint.

    The pass freezes what the given fetches or signatures need, and removes everything else. By default it
    uses the signature `serving_default`, or else the model's only signature. It follows variable handles
    through calls, branches, loops, Identity, Switch and Enter.

    It is an error if the remaining graph writes a variable or uses it for anything other than reading, unless
    that happens in a branch that a constant rules out. Lookup tables keep their initializers and assets, and
    a remark says which nodes must run first.
    """

    name = "tfg-freeze"
    forms = Form.PLAIN

    keep_written: bool = field(
        default=False,
        metadata={
            "help": "Keep variables that cannot be frozen, and add an initializer that assigns their saved values."
        },
    )
    max_variable_bytes: int | None = field(
        default=None,
        metadata={
            "help": "Leave variables that are larger than this in the checkpoint, and keep the saver that "
            "restores them."
        },
    )
    signature_names: bool = field(
        default=False, metadata={"help": "Rename the inputs and outputs to their keys in the signature."}
    )
    drop_updates: bool = field(
        default=False,
        metadata={
            "help": "Remove writes to variables, and writes to constants that have already replaced variables."
        },
    )
    averages: bool | None = field(
        default=None,
        metadata={
            "help": "With `true`, use the moving averages of the weights. With `false`, use the plain weights. By "
            "default, use what the graph restores."
        },
    )
    average_name: str = field(
        default=AVERAGE_NAME, metadata={"help": "The last part of a moving average's name in the checkpoint."}
    )
    keep: tuple[str, ...] = field(
        default=(),
        metadata={
            "help": "Do not freeze the variables with these node names. They are kept as with `keep-written`."
        },
    )
    any_size: bool = field(
        default=False,
        metadata={
            "help": "Allow the result to exceed protobuf's limit of 2 GB, for an export that writes no GraphDef."
        },
    )

    def run(self, module: ModuleOp) -> bool:
        serving = serving_entries(module)
        if any(function.is_generic for function in functions_of(module).values()):
            run_step(Instantiate(), module, convert=False)
        freezing = self._prepare(module, serving)
        freezing.decide(self.keep_written, self.max_variable_bytes, self.keep)
        if not self.any_size:
            freezing.check_size()
        freezing.check_averages(self.averages, self.average_name)
        freezing.rewrite()
        run_step(Prune(), module, convert=False)
        run_step(TrimFunctions(), module, convert=False)
        _keep_control_flow_whole(module)
        if self.signature_names:
            name_after_keys(module)
        tell_what_to_feed(module)
        tell_what_runs_first(module)
        return True

    def _prepare(self, module: ModuleOp, serving: list[EntryPoint]) -> Freezing:
        """Takes out the writes that never run, and then those that the user asks to drop."""
        survey = partial(Freezing, module, serving, self.averages, self.average_name)
        freezing = survey()
        for _ in range(_MAX_ROUNDS):
            if not (freezing.may_have_dead_obstacle() and _fold_branches(module, freezing.entries)):
                break
            freezing = survey()
        if self.drop_updates:
            freezing.drop_updates()
            freezing = survey()
        return freezing


def _keep_control_flow_whole(module: ModuleOp) -> None:
    """Converters run Grappler first, and cannot read the Switch and Merge nodes that it would lower to."""
    hazards = analyses_of(module).get(Hazards)
    for node in (node for body in bodies_of(module) for node in body.nodes):
        if node.attributes.get(LOWER_CONTROL_FLOW) and hazards.of(node) == Hazard.NONE:
            node.set_attr(LOWER_CONTROL_FLOW, False)


def _fold_branches(module: ModuleOp, entries: Iterable[EntryPoint]) -> bool:
    """Carries constants to the branches that they decide. The `entries`, such as the saver, must still work."""
    stated = stated_interface(module)
    set_interface(module, replace(stated, entries=(*stated.entries, *entries)))
    try:
        steps = Specialize(), PropagateConst(), FoldConstants()
        with without_remarks():
            changed = [run_step(step, module, convert=False) for step in steps]
        return any(changed)
    finally:
        set_interface(module, stated)
