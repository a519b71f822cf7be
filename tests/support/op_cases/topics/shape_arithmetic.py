"""Programs that compute a reshape's target from a shape."""

from support.op_cases.steps import Many, random, step

from tfg_dialect.dtypes import DType


def cases():
    for batch in 0, 1, 5:
        x = random(batch, 4, 6)
        first = [step("Shape", x), step("StridedSlice", (0, 0), [0], [1], [1], shrink_axis_mask=1)]
        yield [*first, step("Pack", Many([(1, 0), -1])), step("Reshape", x, (2, 0))]
        for op, other in (
            ("Mul", 4),
            ("AddV2", (1, 0)),
            ("Sub", 0),
            ("FloorDiv", 2),
            ("Maximum", 1),
            ("Minimum", 3),
        ):
            yield [
                *first,
                step(op, (1, 0), other),
                step("Pack", Many([(2, 0), -1])),
                step("Reshape", x, (3, 0)),
            ]
        rows = [
            step("Shape", x),
            step("GatherV2", (0, 0), [0, 1], 0),
            step("Prod", (1, 0), 0, keep_dims=True),
        ]
        yield [
            *rows,
            step("ConcatV2", Many([(2, 0), [6]]), 0),
            step("Cast", (3, 0), DstT=DType.INT64),
            step("Reshape", x, (4, 0)),
        ]
