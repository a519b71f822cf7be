"""Families of graphs that grow in one respect, and a measure of work that does not depend on the machine."""

import cProfile

from support.programs import F32, define, partitioned_call
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import Backward, DType


def calls_made(action):
    """How many functions `action` calls, built-in ones included."""
    with cProfile.Profile() as profile:
        action()
    return sum(entry.callcount for entry in profile.getstats())


def _start():
    g = Sketch()
    return g, g.input("x", shape=[2]), g.input("p", shape=[], dtype=DType.BOOL)


def _end(g, *nodes):
    g.Identity(g.AddN(*nodes) if nodes[1:] else nodes[0], name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    return g.module


def _checked_chain(count, step):
    g, x, p = _start()
    node = x
    for index in range(count):
        node = step(g, node, [g.Assert(p, x, summarize=index)])
    return _end(g, node)


def checked_identities(count):
    return _checked_chain(count, lambda g, node, after: g.Identity(node, after=after))


def checked_products(count):
    return _checked_chain(count, lambda g, node, after: g.Mul(node, g.body.constant(1.0, F32), after=after))


def checked_reshapes(count):
    def step(g, node, after):
        return g.Reshape(node, g.body.constant([-1, 1], DType.INT32), after=after)

    return _checked_chain(count, step)


def checked_constants(count):
    g, x, p = _start()
    checks = [g.Assert(p, x, summarize=index) for index in range(count)]
    return _end(g, x, *(g.body.constant([1, 2], F32, controls=[check.control]) for check in checks))


def checked_folds(count):
    g, x, p = _start()
    node = g.body.constant([1, 2], F32)
    for index in range(count):
        node = g.Floor(node, after=[g.Assert(p, x, summarize=index)])
    return _end(g, x, node)


def checked_shapes(count):
    g, x, _ = _start()
    return _end(g, *g.ShapeN([g.CheckNumerics(x, message=str(index)) for index in range(count)]).outputs)


def checked_duplicates(count):
    g, x, p = _start()
    return _end(g, *(g.Exp(x, after=[g.Assert(p, x, summarize=index)]) for index in range(count)))


def chained_groups(count):
    g, x, p = _start()
    group, users = g.NoOp(), []
    for index in range(count):
        group = g.NoOp(after=[group, g.Assert(p, x, summarize=index)])
        users.append(g.Exp(x, after=[group]))
    return _end(g, *users)


def barrier(count):
    """Many nodes wait, through one Identity, for many checks."""
    g, x, p = _start()
    gate = g.Identity(x, after=[g.Assert(p, x, summarize=index) for index in range(count)])
    return _end(g, *(g.LeakyRelu(gate, alpha=float(index)) for index in range(count)))


def constant_barrier(count):
    g, x, p = _start()
    checks = [g.Assert(p, x, summarize=index).control for index in range(count)]
    gate = g.body.constant([1, -2], F32, controls=checks)
    return _end(g, x, *(g.LeakyRelu(gate, alpha=float(index)) for index in range(count)))


def checked_calls(count):
    def checked(g, p, x):
        return [g.node("Exp", x).outputs[0], g.node("Assert", p, [x])]

    g, node, p = _start()
    function = define(g.module, "f", [DType.BOOL, F32], checked, is_stateful=True)
    builder = Backward(g.body, "n")
    for _ in range(count):
        node = partitioned_call(builder, function, p.outputs[0], node.outputs[0])
    return _end(g, node)


def _nested(depth, enter):
    """`enter(g, callee, p, x, y)` adds a node that runs `callee`, and returns its value for `x`."""

    def level(g, p, x, y, inner):
        x = g.node("AddV2", x, g.node("Exp", y).outputs[0]).outputs[0]
        return [p, enter(g, inner, p, x, y).outputs[1] if inner else x, y]

    g, x, p = _start()
    dtypes, inner = [DType.BOOL, F32, F32], None
    define(g.module, "test", dtypes, lambda g, p, x, y: g.node("LogicalNot", p).outputs[0])
    define(g.module, "skip", dtypes, lambda g, *values: values)
    for index in range(depth):
        inner = define(g.module, f"f{index}", dtypes, lambda *given, inner=inner: level(*given, inner))
    return _end(g, enter(Backward(g.body, "n"), inner, *p.outputs, *x.outputs, *x.outputs).outputs[1])


def nested_loops(depth):
    return _nested(depth, lambda g, f, *values: g.node("While", [*values], cond="test", body=f.sym_name))


def nested_branches(depth):
    def enter(g, function, *values):
        branches = {"then_branch": function.sym_name, "else_branch": "skip"}
        return g.node("If", values[0], [*values], Tout=[DType.BOOL, F32, F32], **branches)

    return _nested(depth, enter)


def nested_calls(depth):
    return _nested(depth, partitioned_call)
