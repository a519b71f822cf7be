"""Ops with stateless signatures that depend on more than their inputs."""

import numpy as np
from support.pitfalls.case import F32, I32, Pitfall, floats, pitfall, uses_instead
from support.programs import define

from tfg_dialect import DType, FuncAttr

TEXT = DType.STRING


@pitfall()
def file_read_twice(g):
    path = g.input("path", (), TEXT)
    first = g.ReadFile(path, name="first", after=[g.WriteFile(path, g.body.constant(b"old", TEXT))])
    written = g.WriteFile(path, g.body.constant(b"new", TEXT), after=[first])
    g.Pack([first, g.ReadFile(path, name="second", after=[written])], name="out")
    expected, passes = np.array([b"old", b"new"], object), "tfg-simplify-control-edges,tfg-cse"
    return Pitfall(g, expected, passes, {"path": None}, uses_instead("second", "first"))


@pitfall()
def file_read_in_a_loop(g):
    def step(f, count, path, text):
        read = f.node("ReadFile", path)
        longer = f.Add(read.outputs[0], f.constant(b"x", TEXT))
        return [f.AddV2(count, 1), path, longer, f.node("WriteFile", path, longer)]

    types = [I32, TEXT, TEXT]
    define(g.module, "step", types, step)
    define(g.module, "more", types, lambda f, count, *_: f.Less(count, 3))
    path, empty = g.input("path", (), TEXT), g.body.constant(b"", TEXT)
    start = [g.body.constant(0, I32), path, empty]
    functions = {"cond": FuncAttr.of("more"), "body": FuncAttr.of("step")}
    g.Identity(g.While(start, **functions, after=[g.WriteFile(path, empty)]).outputs[2], name="out")
    return Pitfall(g, np.array(b"xxx", object), "tfg-hoist-loop-invariants", {"path": None})


@pitfall()
def temporary_variable_in_a_callee(g):
    def build(f, x):
        variable = f.node("TemporaryVariable", dtype=F32, shape=[2])
        total = f.AssignAdd(f.Assign(variable.outputs[0], f.Neg(x)), f.Square(x))
        return f.DestroyTemporaryVariable(total, var_name=variable.node_name)

    define(g.module, "f", [F32], build)
    g.Neg(g.StatefulPartitionedCall([g.input("x", [2])], f=FuncAttr.of("f"), Tout=[F32]), name="out")
    return Pitfall(g, floats(-2, -6), "tfg-name-compress,tfg-inline", {"x": floats(2, 3)})


@pitfall()
def handles_without_a_name(g):
    """They are one variable, although two TF1 variables without a name are not."""
    first, second = (g.VarHandleOp(dtype=F32, shape=[], container=name) for name in ("", "localhost"))
    g.AssignVariableOp(first, g.body.constant(1, F32), name="init")
    g.ReadVariableOp(first, dtype=F32, name="out", after=[g.AssignVariableOp(second, g.input("x", ()))])
    return Pitfall(g, floats(2)[0], "tfg-cse", {"x": floats(2)[0]})
