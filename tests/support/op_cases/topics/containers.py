"""Tensor lists, TensorArrays and stacks."""

import itertools

from support.op_cases.steps import (
    FLOAT,
    INT,
    Many,
    random,
    step,
)


def cases():
    x, items, floats = random(3, 2), (0, 0), {"element_dtype": FLOAT}
    for shape in [2], [-1], -1:
        for start in (
            step("TensorListFromTensor", x, shape),
            step("TensorListReserve", shape, 3, **floats),
            step("EmptyTensorList", shape, 1, **floats),
            step("TensorListScatterV2", x[:2], [2, 0], shape, -1),
        ):
            for change in (
                step("Identity", items),
                step("TensorListPushBack", items, x[0]),
                step("TensorListResize", items, 4),
                step("TensorListSetItem", items, 1, x[0]),
                step("TensorListSetItem", items, 1, random(5)),
                step("TensorListSetItem", items, 4, x[0], resize_if_index_out_of_bounds=True),
                step("TensorListPopBack", items, -1, **floats),
                step("AddN", Many([items, items])),
                step("TensorListScatterIntoExistingList", items, x[:1], [3]),
                step("ZerosLike", items),
            ):
                yield [
                    start,
                    change,
                    step("TensorListLength", (1, 0)),
                    step("TensorListStack", (1, 0), -1, **floats),
                ]
            yield from ([start, step("TensorListGetItem", items, i, -1, **floats)] for i in (1, 3, -1))
            yield [start, step("TensorListGather", items, [2, 1], [2], **floats)]
            yield [start, step("TensorListStack", items, [2], num_elements=3, **floats)]
            yield [start, step("TensorListElementShape", items, shape_type=INT)]
    flow = 0.0
    options = (
        {},
        {"element_shape": (2,)},
        {"dynamic_size": True},
        {"clear_after_read": False},
        {"identical_element_shapes": True},
    )
    for attrs in options:
        start = [
            step("TensorArrayV3", 3, dtype=FLOAT, **attrs),
            step("TensorArrayScatterV3", items, [1, 0], x[:2], flow),
        ]
        for i in 0, 2, 3:
            read, write = (
                step("TensorArrayReadV3", items, i, flow, dtype=FLOAT),
                step("TensorArrayWriteV3", items, i, x[2], flow),
            )
            yield from (
                [*start, *rest]
                for rest in ([read], [read, read], [write, read, step("TensorArraySizeV3", items, flow)])
            )
        yield from (
            [*start, step("TensorArrayGatherV3", items, at, flow, dtype=FLOAT)] for at in ([0, 1], [], [2])
        )
        add = step("TensorArrayWriteV3", (2, 0), 0, x[2], flow)
        gather = step("TensorArrayGatherV3", (2, 0), [0, 1], flow, dtype=FLOAT)
        yield [
            *start,
            step("TensorArrayGradV3", items, flow, source="g"),
            add,
            add,
            gather,
            step("TensorArrayCloseV3", items),
        ]
    push, pop = step("StackPushV2", items, x), step("StackPopV2", items, elem_type=FLOAT)
    for capacity, rest in itertools.product(
        (-1, 1), ([push, push, pop], [pop], [push, step("StackCloseV2", items)])
    ):
        yield [step("StackV2", capacity, elem_type=FLOAT), *rest]
