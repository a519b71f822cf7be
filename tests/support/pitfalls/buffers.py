"""A write into a buffer shows in every value that shares it."""

from support.pitfalls.case import F32, I32, Pitfall, floats, ints, pitfall, uses_instead
from support.programs import define

from tfg_dialect import DType, FuncAttr

COPIES = {
    "plus zero": lambda g, x: g.AddV2(x, g.body.constant(0, I32), name="copy"),
    "times one": lambda g, x: g.Mul(x, g.body.constant(1, I32), name="copy"),
    "two casts": lambda g, x: g.Cast(g.Cast(x, DstT=DType.INT64), DstT=I32, name="copy"),
    "two negations": lambda g, x: g.Neg(g.Neg(x), name="copy"),
}
FORWARDERS = {
    "Identity": lambda g, x: g.Identity(x),
    "Reshape": lambda g, x: g.Reshape(x, g.body.constant([2, 1], I32)),
    "Cast": lambda g, x: g.Cast(x, DstT=F32),
    "Tile": lambda g, x: g.Tile(x, g.body.constant([1, 1], I32)),
    "Pad": lambda g, x: g.Pad(x, g.body.constant([[0, 0], [0, 0]], I32)),
    "MirrorPad": lambda g, x: g.MirrorPad(x, g.body.constant([[0, 0], [0, 0]], I32), mode="REFLECT"),
    "Pack": lambda g, x: g.Squeeze(g.Pack([x]), squeeze_dims=[0]),
    "Select": lambda g, x: g.Select(g.body.constant(True), x, g.ZerosLike(x)),
    "Sum": lambda g, x: g.Sum(x, g.body.constant([1], I32), keep_dims=True),
    "Slice": lambda g, x: g.Slice(x, g.body.constant([0, 0], I32), g.body.constant([2, 1], I32)),
    "Transpose": lambda g, x: g.Transpose(x, g.body.constant([0, 1], I32)),
    "BroadcastTo": lambda g, x: g.BroadcastTo(x, g.body.constant([2, 1], I32)),
    "Einsum": lambda g, x: g.Einsum([x], equation="ab->ab"),
    "AddN": lambda g, x: g.AddN([x]),
    "call": lambda g, x: _call(g, x, lambda f, x: f.Identity(x)),
}


def _call(g, x, build):
    define(g.module, "f", [F32], build)
    return g.PartitionedCall([x], f=FuncAttr.of("f"), Tout=[F32])


@pitfall(*COPIES)
def snapshot_of_a_reference(g, how):
    v = g.VariableV2(name="v", dtype=I32, shape=[2])
    g.Assign(v, g.body.constant([3, 4], I32), name="init")
    copy = COPIES[how](g, g.Identity(v, name="read"))
    g.Square(copy, name="out", after=[g.AssignAdd(v, g.body.constant([1, 1], I32), after=[copy])])
    return Pitfall(
        g, ints(9, 16), "tfg-simplify-arithmetic,tfg-simplify-chains", {}, uses_instead("copy", "read")
    )


def _beside_its_twin(g, overwrite):
    x = g.input("x", [2, 1])
    twin = g.Square(x, name="twin")
    g.Neg(twin, name="out", after=[g.Abs(overwrite(g.Square(x, name="written")))])
    feeds = {"x": floats([2], [3])}
    return Pitfall(g, floats([-4], [-9]), "tfg-cse", feeds, uses_instead("twin", "written"))


@pitfall(*FORWARDERS)
def in_place_behind(g, how):
    row, ones = g.body.constant([0], I32), g.body.constant([[1]], F32)
    return _beside_its_twin(g, lambda x: g.InplaceAdd(FORWARDERS[how](g, x), row, ones))


@pitfall()
def in_place_in_a_callee(g):
    def build(f, x):
        return f.InplaceSub(x, f.constant([1], I32), f.constant([[5]], F32))

    return _beside_its_twin(g, lambda x: _call(g, x, build))


@pitfall()
def snapshot_in_a_stateful_callee(g):
    def build(f, x):
        return [
            f.AddV2(x, 0),
            f.node("AssignVariableOp", f.VarHandleOp(dtype=I32, shape=[]), f.constant(0, I32)),
        ]

    v = g.VariableV2(name="v", dtype=I32, shape=[2])
    g.Assign(v, g.body.constant([3, 4], I32), name="init")
    define(g.module, "f", [I32], build)
    copy = g.StatefulPartitionedCall([g.Identity(v)], f=FuncAttr.of("f"), Tout=[I32])
    g.Square(copy, name="out", after=[g.AssignAdd(v, g.body.constant([1, 1], I32), after=[copy])])
    return Pitfall(g, ints(9, 16), "tfg-simplify-arithmetic")


@pitfall("PartitionedCall", "If")
def constant_written_in_a_callee(g, op):
    define(g.module, "f", [I32, I32], lambda f, sizes, x: f.InplaceUpdate(sizes, f.constant([0], I32), x))
    sizes, x, f = g.body.constant([2, 3], I32), g.input("x", [1], I32), FuncAttr.of("f")
    if op == "If":
        write = g.If(g.Sum(x, g.body.constant(0, I32)), [sizes, x], then_branch=f, else_branch=f, Tout=[I32])
    else:
        write = g.PartitionedCall([sizes, x], f=f, Tout=[I32])
    doubled = g.Mul(sizes, g.body.constant(2, I32), after=[g.Abs(write)])
    g.Size(g.Fill(doubled, g.body.constant(1, F32)), name="out")
    return Pitfall(g, ints(60)[0], "tfg-specialize,tfg-propagate-const,tfg-constant-folding", {"x": ints(5)})
