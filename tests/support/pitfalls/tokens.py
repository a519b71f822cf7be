"""An output and the token of a node that TensorFlow lowers do not wait for each other."""

from support.pitfalls.case import F32, I32, Pitfall, floats, pitfall, resource_variable, waits_only_for
from support.programs import define

from tfg_dialect import DType, FuncAttr

WHOLE = "If", "Case", "While", "StatefulPartitionedCall"
KINDS = *WHOLE, *(f"lowered {op}" for op in WHOLE), "call by name"
LAZY = "lowered If", "lowered Case", "lowered StatefulPartitionedCall"
"""A loop's token waits for its outputs, and these for its control results."""
FEEDS = {"x": floats(-1, -1), "p": True}
PASSES = "tfg-remove-identities,tfg-simplify-control-edges,tfg-inline,tfg-remove-unused-parameters"


def _node(g, kind, x, handle, *, writes):
    """Its first output is `-x`. With `writes`, a control result of its function adds 1 to the variable."""
    op, types, p = kind.split()[-1], [F32, DType.RESOURCE], g.input("p", (), DType.BOOL)

    def build(f, x, handle):
        write = [f.node("AssignAddVariableOp", handle, f.constant(1, F32))] if writes else []
        return [f.Neg(x), *([handle] if op == "While" else []), *write]

    define(g.module, "f", types, build)
    f, flag = (
        FuncAttr.of("f"),
        "_lower_as_multi_device_function" if "Call" in op else "_lower_using_switch_merge",
    )
    attrs = {"name": "node", **({flag: True} if kind.startswith("lowered") else {})}
    if op == "If":
        return g.If(p, [x, handle], then_branch=f, else_branch=f, Tout=[F32], **attrs)
    if op == "Case":
        return g.Case(g.Cast(p, DstT=I32), [x, handle], branches=[f, f], Tout=[F32], **attrs)
    if op == "While":
        define(g.module, "negative", types, lambda f, x, _: f.Less(f.Max(x, f.constant(0, I32)), 0))
        return g.While([x, handle], cond=FuncAttr.of("negative"), body=f, **attrs)
    if op == "StatefulPartitionedCall":
        return g.StatefulPartitionedCall([x, handle], f=f, Tout=[F32], **attrs)
    return g.f(x, handle, **attrs)


@pitfall(*KINDS)
def group_over_an_output(g, kind):
    v = resource_variable(g, 0)
    x = g.Abs(g.input("x", [2]), after=[g.AssignAddVariableOp(v, g.body.constant(1, F32))])
    anchor = g.Identity(_node(g, kind, g.Neg(x), v, writes=False).outputs[0])
    g.ReadVariableOp(v, dtype=F32, name="out", after=[g.NoOp(name="group", after=[anchor])])
    return Pitfall(g, floats(1)[0], PASSES, FEEDS, waits_only_for("group", "node") if kind in LAZY else None)


@pitfall(*KINDS)
def token_beside_an_output(g, kind):
    v = resource_variable(g, 0)
    node = _node(g, kind, g.input("x", [2]), v, writes=True)
    g.ReadVariableOp(v, dtype=F32, name="out", after=[g.Exp(node.outputs[0], name="user"), node])
    return Pitfall(g, floats(1)[0], PASSES, FEEDS, waits_only_for("out", "user") if kind in LAZY else None)


@pitfall(*KINDS)
def output_alone(g, kind):
    """A write that nothing waits for must not start to happen either."""
    v = resource_variable(g, 0)
    node = _node(g, kind, g.input("x", [2]), v, writes=True)
    g.ReadVariableOp(v, dtype=F32, name="out", after=[g.Exp(node.outputs[0])])
    if kind in LAZY:
        return Pitfall(g, floats(0)[0], PASSES, FEEDS, waits_only_for("out", "node"))
    return Pitfall(g, floats(1)[0], PASSES, FEEDS)


@pitfall()
def lowered_branch_on_a_constant(g):
    """TensorFlow would call an inlined node `cond/Identity`, and fail on the graph's node of that name."""
    define(g.module, "f", [F32], lambda f, x: f.Identity(x)).nodes[0].node_name = "Identity"
    branches = dict.fromkeys(["then_branch", "else_branch"], FuncAttr.of("f"))
    x, lowered = g.input("x", [2]), {"_lower_using_switch_merge": True}
    cond = g.If(g.body.constant(True), [x], Tout=[F32], name="cond", **branches, **lowered)
    g.Neg(g.Identity(cond, name="cond/Identity"), name="out")
    return Pitfall(g, floats(-1, -2), "tfg-constant-folding", {"x": floats(1, 2)})


@pitfall()
def constant_around_a_lowered_loop(g):
    """The constant that replaces the loop's output waits for that very output."""
    types, v = [I32, F32], resource_variable(g, 0)
    define(g.module, "more", types, lambda f, count, _: f.Less(count, 2))
    define(g.module, "step", types, lambda f, count, kept: [f.AddV2(count, 1), f.Identity(kept)])
    start = [g.body.constant(0, I32), g.body.constant(5, F32)]
    functions = {"cond": FuncAttr.of("more"), "body": FuncAttr.of("step")}
    write = g.AssignAddVariableOp(v, g.body.constant(1, F32))
    kept = g.Neg(g.While(start, **functions, _lower_using_switch_merge=True, after=[write]).outputs[1])
    g.AddV2(g.ReadVariableOp(v, dtype=F32, after=[kept]), kept, name="out")
    return Pitfall(g, floats(-4)[0], "tfg-propagate-const")


USES = {
    "its shape": lambda f, x, w: f.Reshape(x, f.Shape(w)),
    "zeros like it": lambda f, x, w: f.AddV2(x, f.ZerosLike(w)),
    "a control edge": lambda f, x, w: _after(f.node("Abs", x), f.node("Identity", w)),
    "a barrier": lambda f, x, w: f.node("IdentityN", [x, w]).outputs[0],
    "its value": lambda f, x, w: f.Maximum(x, w),
}


def _after(node, source):
    node.operands = [*node.inputs, source.control]
    return node.outputs[0]


@pitfall(*(f"{op}: {use}" for op in ("If", "While") for use in USES))
def write_behind_an_argument(g, variant):
    """Only the function's use of the argument makes the lowered node wait for the write."""
    op, use = variant.split(": ")
    v, x, lowered = resource_variable(g, 0), g.input("x", [2]), {"_lower_using_switch_merge": True}
    write = g.AssignAddVariableOp(v, g.body.constant(1, F32))
    w = g.body.constant([1, 1], F32, controls=[write.control])
    if op == "If":
        define(g.module, "f", [F32, F32], USES[use])
        branches = dict.fromkeys(["then_branch", "else_branch"], FuncAttr.of("f"))
        node = g.If(g.input("p", (), DType.BOOL), [x, w], Tout=[F32], **branches, **lowered)
    else:
        types, start = [F32, DType.BOOL, F32, F32], [x, g.input("p", (), DType.BOOL), x, w]
        define(g.module, "once", types, lambda f, _, p, *rest: f.Identity(p))
        define(g.module, "f", types, lambda f, _, p, x, w: [USES[use](f, x, w), f.LogicalNot(p), x, w])
        node = g.While(start, cond=FuncAttr.of("once"), body=FuncAttr.of("f"), **lowered)
    g.ReadVariableOp(v, dtype=F32, name="out", after=[g.Exp(node.outputs[0])])
    passes = "tfg-propagate-const,tfg-hoist-loop-invariants,tfg-constant-folding,tfg-simplify-chains"
    return Pitfall(g, floats(1)[0], f"{passes},{PASSES}", FEEDS)


@pitfall("fed", "constant")
def write_in_a_branch_that_is_not_taken(g, predicate):
    """The write in the lowered call does not use the dead input, so the first run performs it."""
    v, x = g.VarHandleOp(name="v", shared_name="v", dtype=F32, shape=()), g.input("x", [2])
    assigned = g.Identity(v, after=[g.AssignVariableOp(v, g.body.constant(0, F32))])

    def add_one(f, x, handle):
        write = f.node("AssignAddVariableOp", handle, f.constant(1, F32))
        return [f.Neg(x), write]

    define(g.module, "f", [F32, DType.RESOURCE], add_one)
    p = g.input("p", (), DType.BOOL)
    skipped, taken = g.Switch(x, p if predicate == "fed" else g.body.constant(True)).outputs
    marked = {"f": FuncAttr.of("f"), "Tout": [F32], "_lower_as_multi_device_function": True}
    call = g.StatefulPartitionedCall([skipped, assigned], **marked)
    merge = g.Merge([g.Abs(skipped, after=[call]), taken])
    g.Identity(merge.outputs[0], name="init", after=[assigned])
    g.ReadVariableOp(v, dtype=F32, name="out")
    return Pitfall(g, floats(1)[0], "tfg-functionalize,tfg-constant-folding", FEEDS)
