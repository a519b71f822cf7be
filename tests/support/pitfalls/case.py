"""What a pitfall consists of, and the careless rewrites that several share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType

F32, I32 = DType.FLOAT32, DType.INT32
PITFALLS = {}
"""A function that builds each `Pitfall`, by name."""


@dataclass
class Pitfall:
    """The graph's result is its node `out`. A node `init` runs first, and a node `path` takes a file's name."""

    g: Sketch
    expected: np.ndarray
    passes: str
    feeds: dict = field(default_factory=dict)
    mistake: Callable | None = None
    """Edits the graph's `Body` as a careless pass would."""

    def __post_init__(self):
        self.init = ["init"] if self.g.body.find("init") else []
        tfg.choose_interface(self.g.module, feeds=[*self.feeds], fetches=["out"], targets=self.init)

    @property
    def pipelines(self):
        """Each of the passes runs alone too, since a later one may undo a mistake by chance."""
        general = "tfg-optimize", "tfg-functional-to-region,tfg-optimize"
        return [*dict.fromkeys(["", *self.passes.split(","), self.passes, *general])]

    def feeds_in(self, folder):
        path = np.array(bytes(folder / "file"), object)
        return {name: path if name == "path" else value for name, value in self.feeds.items()}

    def run(self, folder):
        interpreter, feeds = tfg.Interpreter(self.g.module), self.feeds_in(folder)
        if self.init:
            interpreter.run(feeds, [], self.init)
        return interpreter.run(feeds, ["out"])["out"]


def pitfall(*variants):
    """Registers a function that takes a new `Sketch` and one of the variants, if there are any."""

    def register(build):
        for variant in variants:
            PITFALLS[f"{build.__name__}[{variant}]"] = partial(lambda v: build(Sketch(), v), variant)
        if not variants:
            PITFALLS[build.__name__] = lambda: build(Sketch())
        return build

    return register


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int32)


def resource_variable(g, value):
    handle = g.VarHandleOp(name="v", shared_name="v", dtype=F32, shape=np.shape(value))
    g.AssignVariableOp(handle, g.body.constant(value, F32), name="init")
    return handle


def uses_instead(old, new):
    return lambda body: body.redirect(body.value(old), body.value(new))


def folds(name, value):
    return lambda body: body.redirect(body.value(name), body.constant(value).outputs[0])


def waits_only_for(name, source):
    def edit(body):
        body.node(name).operands = [*body.node(name).inputs, body.node(source).control]

    return edit
