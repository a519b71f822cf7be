"""Matrix products, Einsum and the fused ops."""

import itertools

import numpy as np
from support.op_cases.steps import (
    C64,
    F32,
    I32,
    INT,
    TYPES,
    Many,
    case,
    edges,
    random,
)


def cases():
    for op, dtype in itertools.product(("MatMul", "BatchMatMul", "BatchMatMulV2"), TYPES):
        yield case(op, random(2, 3, dtype=dtype), random(3, 4, dtype=dtype))
    pairs = (
        ((3, 3), (3, 2)),
        ((2, 0), (0, 2)),
        ((2, 3, 3), (2, 3, 3)),
        ((2, 1, 3, 3), (4, 3, 3)),
        ((3,), (3, 1)),
    )
    for (left, right), a, b in itertools.product(pairs, (False, True), (False, True)):
        yield case("MatMul", random(*left), random(*right), transpose_a=a, transpose_b=b)
        yield case("BatchMatMul", random(*left), random(*right), adj_x=a, adj_y=b)
        yield case("BatchMatMulV2", random(*left, dtype=C64), random(*right, dtype=C64), adj_x=a, adj_y=b)
    yield case("BatchMatMulV3", edges(np.int8)[None], edges(np.int8)[:, None], Tout=INT)
    for equation, *shapes in (
        ("abc,cde->abde", (2, 3, 4), (4, 2, 3)),
        ("aecd,abcd->acbe", (2, 3, 4, 5), (2, 6, 4, 5)),
        ("...ij,...jk->...ik", (2, 1, 2, 3), (4, 3, 2)),
        ("ii->i", (3, 3)),
        ("ij->", (2, 3)),
        ("i,j->ji", (2,), (3,)),
        ("iij,jk->i", (2, 2, 3), (3, 4)),
        ("ij,jk->ik", (2, 1), (3, 4)),
        ("ij,jk->ik", (2, 0), (0, 4)),
        ("ij->k", (2, 3)),
        ("ij->i", (2,)),
        ("...i->i", (2, 3)),
        ("i,i->", (3,), (3,)),
    ):
        for dtype in F32, I32:
            yield case("Einsum", Many(random(*shape, dtype=dtype) for shape in shapes), equation=equation)
    for activation in [], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]:
        fused = {"fused_ops": ["BiasAdd", *activation]}
        yield case("_FusedMatMul", random(2, 3), random(3, 4), Many([random(4)]), **fused)
        inputs = random(1, 5, 5, 2), random(3, 3, 2, 4), Many([random(4)]), Many()
        yield case("_FusedConv2D", *inputs, strides=[1] * 4, padding="SAME", num_args=1, **fused)
    for activation in "Tanh", "Sigmoid":
        yield case(
            "_FusedMatMul",
            random(3, 2),
            random(4, 3),
            Many([random(4)]),
            transpose_a=True,
            transpose_b=True,
            fused_ops=["BiasAdd", activation],
        )
    statistics = Many([random(4), random(4), random(4), np.abs(random(4))])
    inputs, fused = (
        (random(1, 5, 5, 2), random(3, 3, 2, 4), statistics, Many()),
        ["FusedBatchNorm", "LeakyRelu"],
    )
    yield case(
        "_FusedConv2D",
        *inputs,
        strides=[1, 2, 1, 1],
        padding="VALID",
        num_args=4,
        fused_ops=fused,
        epsilon=0.1,
        leakyrelu_alpha=0.5,
    )
    yield case("Einsum", Many([random(2, 3, 2, dtype=C64), random(3, 4, dtype=C64)]), equation="bix,io->box")
    yield case("Einsum", Many([random(2, 3, dtype=C64)]), equation="ab->b")
