"""XLA's own ops. TensorFlow answers for them from a compiled function."""

import numpy as np
from support.op_cases.steps import FLOAT, I32, INF, INT, NAN, Many, case, fractions, function, random, step

from tfg_dialect.proto.schemas import encode, message_class


def numbers(kind, **fields):
    return encode(message_class(f"xla.{kind}DimensionNumbers")(**fields)).decode()


def binary(op, dtype=FLOAT):
    return function([dtype, dtype], step(op, (0, 0), (0, 1)))


# Its Sum would mix the elements if it were called on whole arrays.
NOT_ELEMENTWISE = function(
    [FLOAT, FLOAT],
    step("Pack", Many([(0, 0), (0, 1)])),
    step("Reshape", (1, 0), [-1]),
    step("Sum", (2, 0), [0]),
)


def cases():
    yield from moving()
    yield from contracting()
    yield from reducing()
    yield from scattering()
    yield from sorting()
    yield from looping()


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


def reducing():
    x = random(3, 5, 2)
    for axes in [1], [2, 0], [0, 1, 2], [3], [-1], [1, 1]:
        yield case("XlaReduce", x, 0.0, dimensions_to_reduce=axes, reducer=binary("AddV2"))
    yield case("XlaReduce", x, 0.0, dimensions_to_reduce=[1], reducer=NOT_ELEMENTWISE)
    yield case("XlaReduce", x, 0.0, dimensions_to_reduce=[1], reducer=binary("Less"))
    for values in random(2, 0), [[1.0, NAN, 2.0], [INF, 0.0, -INF]]:
        yield case("XlaReduce", values, -INF, dimensions_to_reduce=[1], reducer=binary("Maximum"))
    extremes = function(
        [FLOAT] * 4,
        step("Maximum", (0, 0), (0, 2)),
        step("Minimum", (0, 1), (0, 3)),
        results=[(1, 0), (2, 0)],
    )
    yield case(
        "XlaVariadicReduce", Many([x, -x]), Many([-INF, INF]), dimensions_to_reduce=[0], reducer=extremes
    )
    arg_max = function(
        [FLOAT, INT, FLOAT, INT],
        step("Greater", (0, 0), (0, 2)),
        step("SelectV2", (1, 0), (0, 0), (0, 2)),
        step("SelectV2", (1, 0), (0, 1), (0, 3)),
        results=[(2, 0), (3, 0)],
    )
    operands = Many([x, np.indices(x.shape, I32)[1]])
    yield case("XlaVariadicReduceV2", operands, Many([-INF, 0]), dimensions_to_reduce=[1], reducer=arg_max)
    for geometry in (
        ([2, 3], [2, 1], [1, 1], [1, 1], [[0, 1], [1, 1]]),
        ([2, 2], [1, 3], [2, 1], [1, 2], [[-1, 0], [2, 0]]),
        ([1, 6], [1, 1], [1, 1], [1, 1], [[0, 0], [5, 0]]),
        ([7, 1], [1, 1], [1, 1], [1, 1], [[0, 0], [0, 0]]),
    ):
        for op, initial in ("AddV2", 0.0), ("Maximum", -INF):
            yield case("XlaReduceWindow", random(5, 6), initial, *geometry, computation=binary(op))


def scattering():
    for shape, indices, window_axes, inserted, mapped, vector_axis in (
        ((5, 4), [[2], [0], [2], [3], [-1]], [1], [0], [0], 1),
        ((2, 3, 2), [[0, 3, 1], [1, 0, 0]], [0, 2], [], [1, 0], 0),
        ((2, 2, 3), [[1, 1], [1, 3]], [2], [1], [1], 2),
        ((2,), [1, 2], [0], [0], [0, 1], 0),
        ((0, 4), np.zeros((0, 1), I32), [1], [0], [0], 1),
        ((1, 5), [[0]], [1], [0], [0], 1),
        ((2, 4), [[0]], [1], [0], [0], 1),
    ):
        layout = numbers(
            "Scatter",
            update_window_dims=window_axes,
            inserted_window_dims=inserted,
            scatter_dims_to_operand_dims=mapped,
            index_vector_dim=vector_axis,
        )
        for computation in binary("AddV2"), function([FLOAT, FLOAT], results=[(0, 1)]):
            yield case(
                "XlaScatter",
                random(3, 4),
                indices,
                random(*shape),
                update_computation=computation,
                dimension_numbers=layout,
                indices_are_sorted=False,
            )
    for strides, padding, shape in (
        ([1, 2], [[0, 0], [1, 1]], (3, 3)),
        ([2, 3], [[3, 0], [0, 0]], (3, 1)),
        ([1, 1], [[0, 0], [0, 0]], (2, 2)),
    ):
        yield case(
            "XlaSelectAndScatter",
            random(4, 5).round(),
            [2, 3],
            strides,
            padding,
            random(*shape),
            0.0,
            select=binary("GreaterEqual"),
            scatter=binary("AddV2"),
        )


def sorting():
    by_key = function([INT, INT, FLOAT, FLOAT], step("Greater", (0, 0), (0, 1)))
    for shape, axis in ((2, 37), 1), ((5, 3), 0), ((2, 4), -1), ((2, 4), -2), ((2, 0), 1), ((3,), 1):
        operands = Many([random(*shape, dtype=I32), random(*shape)])
        yield case("XlaVariadicSort", operands, axis, comparator=by_key, is_stable=True)


def looping():
    below_three = function([INT, FLOAT], step("Less", (0, 0), 3))
    squaring = function(
        [INT, FLOAT], step("AddV2", (0, 0), 1), step("Square", (0, 1)), results=[(1, 0), (2, 0)]
    )
    for start in 0, 5:
        yield case("XlaWhile", Many([start, fractions(2)]), cond=below_three, body=squaring)
