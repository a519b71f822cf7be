"""Ops that draw random numbers, or reach outside the graph."""

import numpy as np
from support.op_cases.steps import CHECKPOINT, FLOAT, I32, INT, Many, case, random, step

from tfg_dialect.dtypes import DType

KEY = b"scale"


def cases():
    for op in "RandomUniform", "RandomStandardNormal", "TruncatedNormal":
        yield from (case(op, [20, 40], dtype=dtype, seed=1) for dtype in (FLOAT, DType.BFLOAT16))
        yield case(op, [-1], dtype=FLOAT)
    yield from (case("RandomUniformInt", [20, 40], 2, limit, seed=1) for limit in (7, 2))
    yield case("RandomShuffle", np.arange(40, dtype=I32).reshape(20, 2), seed=1)
    yield case("PrintV2", b"")
    yield [step("WriteFile", b"note", b"a"), step("WriteFile", b"note", b"b"), step("ReadFile", b"note")]
    yield from (case("TensorSummary", x) for x in (random(2, 3), 7, [b"a", b""], random(0)))
    yield from (case("ScalarSummary", [b"a", b"b"], values) for values in ([1.5, 2], [3, 4], 5))
    shard, merged = b"shard", b"merged"
    yield [
        step("SaveV2", shard, [b"v"], [b""], Many([random(4, 6)])),
        step("MergeV2Checkpoints", [shard], merged, delete_old_dirs=False),
        step("RestoreV2", merged, [b"v"], [b""], dtypes=[FLOAT]),
        step("RestoreV2", merged, [b"v"], [b"4 6 1,2:-"], dtypes=[FLOAT]),
    ]
    # Cases run in a folder that has the example model.
    for key, part, dtype in (KEY, b"", FLOAT), (KEY, b"", INT), (b"absent", b"", FLOAT):
        yield case("RestoreV2", CHECKPOINT.encode(), [key], [part], dtypes=[dtype])
    signature = {"output_types": [FLOAT], "output_shapes": [(2,)]}
    source = [
        step("TensorSliceDataset", Many([random(3, 2)]), output_shapes=[(2,)]),
        step("IteratorV2", shared_name="i", container="", **signature),
        step("MakeIterator", (0, 0), (1, 0)),
    ]
    yield from ([*source, step(op, (1, 0), **signature)] for op in ("IteratorGetNext", "IteratorGetNextSync"))
    yield case("Placeholder", dtype=FLOAT, shape=(None, 3))
