"""Random ops that are functions of a seed, and stateful ones with parameters."""

import itertools

import numpy as np
from support.op_cases.steps import FLOAT, I32, I64, INF, INT, LONG, NAN, case, longs, random, step

from tfg_dialect.dtypes import DType

SEED = [7, -3]
# The counter is about to carry into its upper half.
STREAM = np.array([2**63 + 5], np.uint64), np.array([2**64 - 2, 9], np.uint64)


def cases():
    yield from (
        case(f"StatelessRandomGetKeyCounter{alg}", seed)
        for alg in ("", "Alg")
        for seed in (SEED, longs([2**40, 1]), [1])
    )
    yield case("StatelessRandomGetAlg")
    for version, source in ("", [SEED]), ("V2", [*STREAM, 3]):
        for op in "RandomUniform", "RandomNormal", "TruncatedNormal":
            for dtype in FLOAT, DType.FLOAT64, DType.FLOAT16, DType.BFLOAT16:
                yield case(f"Stateless{op}{version}", [3, 11], *source, dtype=dtype)
            yield from (case(f"Stateless{op}{version}", shape, *source) for shape in ([], [0], [-1]))
        for low, high in (-5, 100), (-(2**31), 2**31 - 1), (I64(-(2**62)), I64(2**63 - 1)), (3, 3):
            yield case(f"StatelessRandomUniformInt{version}", [9], *source, low, high)
        yield from (
            case(f"StatelessRandomUniformFullInt{version}", [5], *source, dtype=dtype)
            for dtype in (INT, DType.UINT64)
        )
    for op, source in ("StatelessRandomGammaV2", [SEED]), ("StatelessRandomGammaV3", [*STREAM, 1]):
        yield from (case(op, shape, *source, [0.3, 1.0, 1.1, 20.0]) for shape in ([30, 4], [4, 3]))
    for logits in random(3, 5), [[0.0, -INF, NAN, 1.0]], random(2, 0):
        yield case("StatelessMultinomial", logits, 7, SEED)
    yield from (case("StatelessMultinomial", x, 20, SEED) for x in (random(1, 70), [[-INF, NAN]]))
    yield from (
        case("StatelessShuffle", x, *STREAM, 1) for x in (np.arange(20, dtype=I32), random(5, 2), 1.0)
    )
    state, skip = (0, 0), step("RngReadAndSkip", (0, 0), 1, np.uint64(3))
    yield [
        step("VarHandleOp", dtype=LONG, shape=(3,), shared_name="state"),
        step("AssignVariableOp", state, longs([-300, 4, 5])),
        skip,
        skip,
    ]
    yield case("Multinomial", [[0.0, 1.0, -1.0, 0.5]], 800, seed=1)
    yield case("RandomGamma", [800], 9.0, seed=1)
    yield case("RandomPoissonV2", [400], [3.0, 20.0], seed=1)
    yield from (
        case("ParameterizedTruncatedNormal", [2, 400], [0.0, 3.0], 2.0, low, [1.0, 9.0], seed=1)
        for low in (-1.0, 2.0)
    )
    for shape, dtype in ([40, 5], INT), ([5], FLOAT), ([5, 4], INT):
        yield case("StatelessRandomPoisson", shape, SEED, [0.0, 0.5, 9.9, 10.0, 3000.0], dtype=dtype)
    yield from generators()
    yield from fractional_pooling()


def generators():
    state = (0, 0)
    for draw in (
        step("RngSkip", state, I64(1), I64(3)),
        step("StatefulUniform", state, I64(1), longs([2, 5])),
        step("StatefulStandardNormalV2", state, I64(1), longs([7])),
        step("StatefulTruncatedNormal", state, I64(1), longs([30])),
        step("StatefulUniformFullInt", state, I64(1), longs([3])),
        step("StatefulUniformInt", state, I64(1), longs([9]), -5, 100),
    ):
        yield [
            step("VarHandleOp", dtype=LONG, shape=(3,), shared_name="state"),
            step("AssignVariableOp", state, longs([-300, 4, 5])),
            draw,
            draw,
            step("ReadVariableOp", state, dtype=LONG),
        ]


def fractional_pooling():
    """The results are so small that being drawn alike means having the same elements."""
    for op, pseudo_random, overlapping in itertools.product(
        ("FractionalMaxPool", "FractionalAvgPool"), (False, True), (False, True)
    ):
        attrs = {"pseudo_random": pseudo_random, "overlapping": overlapping, "deterministic": True, "seed": 3}
        for shape, ratios in ((1, 13, 2, 1), [1, 1.44, 2, 1]), ((1, 5, 7, 1), [1, 1.6, 2.2, 1]):
            x = 60 * random(*shape, dtype=I32) + np.arange(np.prod(shape), dtype=I32).reshape(shape)
            yield case(op, x, pooling_ratio=[*map(float, ratios)], seed2=8, **attrs)
    x = random(1, 5, 7, 1)
    for ratios in [1.0, 1.6, 2.2, 1.0], [1.0, 6.0, 1.0, 1.0], [1.0, 0.5, 1.0, 1.0]:
        yield case("FractionalMaxPool", x, pooling_ratio=ratios, deterministic=True, seed=1)
