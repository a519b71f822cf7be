"""Tensor lists, TensorArrays and stacks."""

import itertools

from support.op_cases.steps import (
    FLOAT,
    INT,
    Many,
    longs,
    random,
    step,
)

from tfg_dialect.dtypes import DType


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
    yield from joining()
    yield from older_handles()
    yield from nesting()
    yield from of_known_sizes()


def joining():
    x, items, floats, flow = random(4, 2), (0, 0), {"element_dtype": FLOAT}, 0.0
    for shape in [-1, 2], -1, [1, -1]:
        reserved = step("TensorListReserve", shape, 2, **floats)
        for start in (
            [step("TensorListSplit", x, shape, longs([1] * 4 if shape == [1, -1] else [1, 0, 3]))],
            [step("EmptyTensorList", shape, -1, **floats)],
            [reserved],
            [reserved, step("TensorListSetItem", items, 1, x[:1])],
        ):
            last = (len(start) - 1, 0)
            yield [*start, step("TensorListConcat", last, **floats)]
            yield [*start, step("TensorListConcatV2", last, [-1, 2], longs([3, 1]), **floats)]
        yield [reserved, step("TensorListConcatV2", items, [1, 2], longs([3, 1]), **floats)]
    yield [
        step("TensorListScatter", x[:2], [2, 0], [2]),
        step("TensorListConcatLists", items, items, **floats),
        step("TensorListStack", (1, 0), -1, **floats),
    ]
    for version, (size, grows) in itertools.product(("V2", "V3"), ((3, False), (2, True), (4, False))):
        yield [
            step(f"TensorArray{version}", size, dtype=FLOAT, dynamic_size=grows),
            step(f"TensorArraySplit{version}", items, x, longs([1, 0, 3]), flow),
            step(f"TensorArrayConcat{version}", items, flow, dtype=FLOAT),
        ]
    for shape in (2,), (None,):
        yield [
            step("TensorArrayV3", 0, dtype=FLOAT),
            step("TensorArrayConcatV3", items, flow, dtype=FLOAT, element_shape_except0=shape),
        ]
    yield [
        step("TensorArrayV3", 2, dtype=FLOAT, element_shape=(2,)),
        step("TensorArrayScatterV3", items, [0, 1], x[:2], flow),
        step("TensorArrayGradWithShape", items, flow, [4], source="g"),
        step("TensorArrayWriteV3", (2, 0), 1, x, flow),
        step("TensorArrayGatherV3", (2, 0), [0, 1], flow, dtype=FLOAT),
    ]


def older_handles():
    x, items, flow = random(3, 2), (0, 0), 0.0
    yield [
        step("TensorArrayV2", 3, dtype=FLOAT, clear_after_read=False),
        step("TensorArrayScatterV2", items, [1, 0], x[:2], flow),
        step("TensorArrayWriteV2", items, 2, x[2], flow),
        step("TensorArrayGatherV2", items, [2, 0], flow, dtype=FLOAT),
        step("TensorArrayGradV2", items, flow, source="g"),
        step("TensorArrayReadV2", (4, 0), 1, flow, dtype=FLOAT),
        step("TensorArraySizeV2", items, flow),
        step("TensorArrayCloseV2", items),
    ]
    yield [
        step("Stack", elem_type=FLOAT),
        step("StackPush", items, x),
        step("StackPop", items, elem_type=FLOAT),
        step("StackClose", items),
    ]


def nesting():
    x, first = random(3, 2), (0, 0)
    for start in step("OptionalFromValue", Many([x, 1])), step("OptionalNone"):
        yield [start, step("OptionalHasValue", first)]
        for change, shape in (
            (step("ZerosLike", first), (3, None)),
            (step("AddN", Many([first, first])), None),
            (step("Identity", first), (2,)),
        ):
            yield [
                start,
                change,
                step("OptionalGetValue", (1, 0), output_types=[FLOAT, INT], output_shapes=[shape, ()]),
            ]
    yield [
        step("TensorListFromTensor", x, [2]),
        step("EmptyTensorList", -1, -1, element_dtype=DType.VARIANT),
        step("TensorListPushBack", (1, 0), first),
        step("TensorListPopBack", (2, 0), -1, element_dtype=DType.VARIANT),
        step("TensorListStack", (3, 1), -1, element_dtype=FLOAT),
    ]


def of_known_sizes():
    """Nothing in these keeps a list from becoming a tensor."""
    first, second = (0, 0), (1, 0)
    stack = step("TensorListStack", second, [2], element_dtype=FLOAT)
    yield [
        step("TensorListScatter", random(3, 2), [2, 0, 1], [2]),
        step("TensorListScatterIntoExistingList", first, random(1, 2), [1]),
        stack,
    ]
    yield [
        step("TensorListFromTensor", random(3, 2, 2), [2, 2]),
        step("TensorListConcatV2", first, [-1, 2], longs([]), element_dtype=FLOAT),
    ]
    yield [
        step("OptionalFromValue", Many([random(2)])),
        step("OptionalGetValue", first, output_types=[FLOAT], output_shapes=[(2,)]),
    ]
    yield [
        step("TensorArrayV3", 2, dtype=FLOAT),
        step("TensorArrayWriteV3", first, 1, random(2), (0, 1)),
        step("TensorArrayReadV3", first, 1, second, dtype=FLOAT),
        step("TensorArrayCloseV3", first),
    ]
    yield [
        step("VariableV2", dtype=FLOAT, shape=(2,)),
        step("Assign", first, random(2)),
        step("IsVariableInitialized", first),
    ]
