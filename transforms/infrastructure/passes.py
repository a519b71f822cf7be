"""What passes are made from."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.lookup import embed_plugin_ops
from tfg_dialect.ir.module import bodies_of, concrete_bodies
from tfg_dialect.ir.ops import BodyOp
from tfg_dialect.ir.revision import revision_of
from tfg_dialect.ir.verifier.malformed import mark_listed_nodes
from tfg_dialect.model.interface import interface_held_fixed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.semantics.analysis.manager import analyses_of, caching_analyses, holding_analyses
from tfg_dialect.transforms.infrastructure.form_changes import only_in_forms
from tfg_dialect.transforms.infrastructure.revisiting import current_visit
from tfg_dialect.transforms.infrastructure.skipping import is_skipped
from tfg_dialect.transforms.rewriting.regions.walking import edit_each_block

__all__ = ["BodyPass", "TfgPass", "edit_each_body", "edit_every_block", "ignored_option", "run_step"]


def ignored_option(default: Any) -> Any:
    """An option that is accepted only so that a command line for TensorFlow's tfg-opt works."""
    return field(
        default=default,
        metadata={"help": "Accepted for compatibility with TensorFlow's tfg-opt. It has no effect."},
    )


@dataclass(frozen=True)
class TfgPass(ModulePass):
    """A frozen dataclass whose fields are its options and whose docstring is its help."""

    forms: ClassVar[Form] = Form.PLAIN
    """What `run` understands. Unless that includes `Form.REGIONS`, regions are functions while it runs.

    Unless it includes `Form.MIXED`, nodes of unknown ops stand in for the ops of other dialects.
    """
    preserves: ClassVar[Collection[type]] = ()
    """The analyses that stay true, and as precise, whatever the pass changes."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not _is_built_in(cls) and ("run" in vars(cls) or not hasattr(cls.run, "__wrapped__")):
            cls.run = _callable_in_any_form(cls.run)  # pyright: ignore[reportAttributeAccessIssue]

    @abstractmethod
    def run(self, module: ModuleOp) -> bool:
        """Returns whether the module changed."""

    def understood_forms(self) -> Form:
        """Override this if the pass's options decide its `forms`."""
        return self.forms

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        mark_listed_nodes(op)  # xDSL's own commands read text without doing so.
        with interface_held_fixed(op):
            run_step(self, op)
        embed_plugin_ops(op)


def _is_built_in(pass_class: type) -> bool:
    return pass_class.__module__.startswith("tfg_dialect.")


def _callable_in_any_form(run: Callable[[Any, ModuleOp], bool]) -> Callable[[Any, ModuleOp], bool]:
    """Programs may call the `run` of their own passes directly, where built-in ones go through `run_step`."""

    @wraps(run)
    def converting(self: TfgPass, module: ModuleOp) -> bool:
        with only_in_forms(module, self.understood_forms()):
            return run(self, module)

    return converting


def run_step(step: TfgPass, module: ModuleOp, *, convert: bool = True) -> bool:
    """Runs a pass, alone or within another, in the forms that it understands and with shared analyses.

    A caller that knows the module to be in such a form saves a walk with `convert=False`.
    """
    if is_skipped(step):
        return False
    with (
        caching_analyses(module) as analyses,
        within(step.name),
        only_in_forms(module, step.understood_forms()) if convert else nullcontext(),
        analyses.preserving(step.preserves),
    ):
        changed = step.run(module)
        # Tests hold the built-in passes to their word. A plugin's may edit unobserved and not say so.
        if changed or not _is_built_in(type(step)):
            revision_of(module).note_edit()
    return changed


def edit_each_body(bodies: Iterable[BodyOp], edit: Callable[[Body], None]) -> bool:
    changed, visit = False, current_visit()
    for op in bodies:
        if op in visit.settled:
            continue
        body = Body(op)
        with within(op.describe()):
            edit(body)
        visit.seen.add(op)
        if body.changed:
            visit.changed.add(op)
            changed = True
    return changed


def edit_every_block(
    module: ModuleOp, edit: Callable[[Body], None], *, generic: bool = True, innermost_first: bool = False
) -> bool:
    """Calls `edit` with an editor for the graph, each function and each region of `module`.

    The analyses are held meanwhile. Returns whether anything changed.

    Args:
        edit: It must keep what each value holds.
        generic: Whether generic functions are edited too.
        innermost_first: Whether a region comes before the block around it.
    """
    with holding_analyses(module):
        bodies = bodies_of(module) if generic else concrete_bodies(module)
        return edit_each_body(bodies, partial(edit_each_block, edit=edit, innermost_first=innermost_first))


@dataclass(frozen=True)
class BodyPass(TfgPass):
    """A pass that treats the graph and each function alike, one at a time."""

    @abstractmethod
    def run_on(self, body: Body, effects: Effects) -> None:
        """Edits through `body`, which notes whether anything changed. `effects` tells which nodes are pure."""

    def run(self, module: ModuleOp) -> bool:
        effects = analyses_of(module).get(Effects)
        return edit_each_body(bodies_of(module), lambda body: self.run_on(body, effects))
