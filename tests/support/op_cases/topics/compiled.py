"""XLA's own ops. TensorFlow answers for them from a compiled function."""

import numpy as np
from support.op_cases.steps import FLOAT, I32, INF, INT, NAN, Many, case, random

from tfg_dialect.proto.schemas import encode, message_class


def numbers(kind, **fields):
    return encode(message_class(f"xla.{kind}DimensionNumbers")(**fields)).decode()


def cases():
    yield from moving()
    yield from contracting()


def moving():
    x = random(3, 4)
    yield case("XlaSharding", x)
    yield case("XlaOptimizationBarrier", Many([x, 1]))
    for margins in (
        ([1, 0], [0, 2], [0, 1]),
        ([-1, -3], [2, -1], [2, 1]),
        ([-3, 0], [1, 0], [0, 0]),
        ([0, 0], [-4, 0], [0, 0]),
    ):
        yield case("XlaPad", x, 9.0, *margins)
    for starts in [1, 1], [-2, 9]:
        yield case("XlaDynamicSlice", x, starts, [2, 2])
        yield case("XlaDynamicUpdateSlice", x, random(2, 3), starts)
    yield case("XlaDynamicSlice", x, [0, 0], [4, 1])
    for starts, window, offsets, collapsed, mapped, vector_axis in (
        ([[2, 0], [9, -1]], [1, 4], [2], [0], [0], 2),
        ([[0, 3, 1], [1, 0, 2]], [2, 2], [0, 2], [], [1, 0], 0),
        ([[[1, 2]], [[2, 3]]], [1, 1], [], [0, 1], [0, 1], 2),
    ):
        layout = numbers(
            "Gather",
            offset_dims=offsets,
            collapsed_slice_dims=collapsed,
            start_index_map=mapped,
            index_vector_dim=vector_axis,
        )
        yield case("XlaGather", x, starts, window, dimension_numbers=layout, indices_are_sorted=False)
    yield from (case("XlaSort", keys) for keys in (x, random(9, dtype=I32), [NAN, 1.0, -INF, -2.0, INF]))
    yield case("XlaKeyValueSort", x, random(3, 4, dtype=I32))
    for left, right, axes in (x, random(3), [0]), (random(4), x, [1]), (x, 1.0, []), (x, random(4), []):
        yield case("XlaBroadcastHelper", left, right, axes)


def contracting():
    batched = numbers(
        "Dot",
        lhs_contracting_dimensions=[0],
        rhs_contracting_dimensions=[2],
        lhs_batch_dimensions=[2],
        rhs_batch_dimensions=[0],
    )
    plain = numbers("Dot", lhs_contracting_dimensions=[1], rhs_contracting_dimensions=[0])
    for layout, left, right in (
        (batched, (3, 4, 2), (2, 5, 3)),
        (plain, (2, 3), (3,)),
        (plain, (2, 3), (2, 3)),
        ("", (2,), (3,)),
    ):
        yield case("XlaDot", random(*left), random(*right), dimension_numbers=layout, precision_config="")
    narrow = (np.array([[100, -120], [90, 7]], np.int8),) * 2
    yield case("XlaDotV2", *narrow, dimension_numbers=plain, precision_config="", preferred_element_type=INT)
    yield case("XlaEinsum", random(2, 3), random(3, 4), equation="ab,bc->ca")
    layout = numbers(
        "Convolution",
        input_batch_dimension=0,
        input_feature_dimension=1,
        input_spatial_dimensions=[2, 3],
        kernel_output_feature_dimension=0,
        kernel_input_feature_dimension=3,
        kernel_spatial_dimensions=[1, 2],
        output_batch_dimension=0,
        output_feature_dimension=3,
        output_spatial_dimensions=[1, 2],
    )
    for op, attrs in ("XlaConv", {}), ("XlaConvV2", {"preferred_element_type": FLOAT}):
        for depth, geometry in (
            (4, ([1, 2], [[1, 1], [0, 1]], [1, 1], [1, 1], 1)),
            (2, ([2, 1], [[-1, 2], [0, 0]], [2, 1], [1, 2], 2)),
        ):
            yield case(
                op,
                random(2, 4, 4, 5),
                random(2, 3, 2, depth),
                *geometry,
                dimension_numbers=layout,
                precision_config="",
                **attrs,
            )
