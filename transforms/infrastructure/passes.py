"""What passes are made from."""

from __future__ import annotations

import inspect
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfg_dialect.editing.body import Body
from tfg_dialect.errors import within
from tfg_dialect.forms.plain_form import Form
from tfg_dialect.ir.lookup import embed_plugin_ops
from tfg_dialect.ir.module import bodies_of
from tfg_dialect.model.interface import interface_held_fixed
from tfg_dialect.semantics.analysis.effects import Effects
from tfg_dialect.transforms.infrastructure.form_changes import only_in_forms

__all__ = ["BodyPass", "TfgPass", "ignored_option", "run_on_plain"]


def ignored_option(default: Any) -> Any:
    """An option that is accepted only so that a command line for TensorFlow's tfg-opt works."""
    return field(default=default, metadata={"help": "an option of TensorFlow's that has no effect here"})


def _in_its_forms(run: Callable[[Any, ModuleOp], bool]) -> Callable[[Any, ModuleOp], bool]:
    """Wrapping `run`, not `apply`, also covers passes that are called directly."""

    @wraps(run)
    def wrapped(self: TfgPass, module: ModuleOp) -> bool:
        with only_in_forms(module, self.forms):
            return run(self, module)

    return wrapped


@dataclass(frozen=True)
class TfgPass(ModulePass):
    """A frozen dataclass whose fields are its options and whose docstring is its help."""

    forms: ClassVar[Form] = Form.PLAIN
    """What `run` understands. Unless that includes `Form.REGIONS`, it sees regions as functions."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "run" in vars(cls):
            cls.run = _in_its_forms(cls.run)  # pyright: ignore[reportAttributeAccessIssue]

    @abstractmethod
    def run(self, module: ModuleOp) -> bool:
        """Returns whether the module changed."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with interface_held_fixed(op), within(self.name):
            self.run(op)
        embed_plugin_ops(op)


def run_on_plain(step: TfgPass, module: ModuleOp) -> bool:
    """For a pass within a pass, which knows that the module is in the plain form. It saves a walk."""
    return inspect.unwrap(type(step).run)(step, module)


@dataclass(frozen=True)
class BodyPass(TfgPass):
    """A pass that treats the graph and each function alike, one at a time."""

    @abstractmethod
    def run_on(self, body: Body, effects: Effects) -> None:
        """Edits through `body`, which notes whether anything changed."""

    def run(self, module: ModuleOp) -> bool:
        effects, changed = Effects(module), False
        for op in bodies_of(module):
            body = Body(op)
            with within(op.describe()):
                self.run_on(body, effects)
            changed |= body.changed
        return changed
