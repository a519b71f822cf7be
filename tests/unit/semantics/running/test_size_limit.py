"""A huge tensor is never allocated, in a process that has too little memory for one."""

import numpy as np
import pytest
from support.commands import capped

import tfg_dialect as tfg
from tfg_dialect.semantics.running.comparison import difference

GRAPH = "tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {{\n{}\n}}\n"
HUGE = "tensor<1000000x1000000xf32>"
ONES = f'%c, %ctl = Const name("c") {{dtype = f32, value = dense<1.0> : {HUGE}}} : () -> (tensor<*xf32>)'
EXP = '%e, %ctl_0 = Exp(%c) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)'


def test_a_huge_splat_is_neither_folded_nor_run(tmp_path):
    (source := tmp_path / "splat.mlir").write_text(GRAPH.format(f"{ONES}\n{EXP}"))
    optimized = capped("tfg-opt", source, "-p", "tfg-optimize")
    assert optimized.returncode == 0
    assert HUGE in optimized.stdout
    ran = capped("tfg-run", source, "--random-inputs")
    assert ran.returncode == 1
    assert "node 'out'" in ran.stderr


@pytest.mark.parametrize(
    ("op_type", "inputs"),
    [
        ("Tile", [[1.0], [2**31 - 1]]),
        ("RandomUniform", [[2**16, 2**16]]),
        ("Range", [0, 2**31 - 1, 1]),
        ("Pad", [[1.0], [[0, 2**30]]]),
        ("OneHot", [[0, 1], 2**30, 1.0, 0.0]),
        ("AddV2", [np.ones((2**16, 1), np.float32), np.ones(2**16, np.float32)]),
        ("MatMul", [np.ones((2**16, 1), np.float32), np.ones((1, 2**16), np.float32)]),
        ("MatMul", [np.ones((2**16, 0), np.float32), np.ones((0, 2**16), np.float32)]),
        ("Sum", [np.ones((0, 2**31), np.float32), 0]),
        ("SegmentSum", [[1.0], [2**31 - 2]]),
    ],
)
def test_a_huge_result_is_refused_before_it_is_allocated(op_type, inputs, tmp_path):
    body = tfg.Body(tfg.graph_of(module := tfg.new_module()))
    attrs = {"dtype": tfg.DType.FLOAT32} if op_type == "RandomUniform" else {}
    body.add(op_type, [*map(body.constant, inputs)], attrs, name="out")
    tfg.save(module, tmp_path / "huge.pb")
    done = capped("tfg-run", tmp_path / "huge.pb")
    assert done.returncode == 1
    assert "node 'out'" in done.stderr
    assert f"over the limit of {2**30}" in done.stderr


F32 = {"element_dtype": tfg.DType.FLOAT32}
LONG = 2**31 - 2
PIXEL = np.ones((1, 1, 1, 1), np.float32)
WIDE_WINDOW = {"ksize": [1, 2**16, 2**16, 1], "strides": [1, 1, 1, 1], "padding": "SAME"}
SHORT_LIST = ("TensorListReserve", [-1, 1], F32)
ARRAY = ("TensorArrayV3", [2**16], {"dtype": tfg.DType.FLOAT32, "element_shape": (2**16,)})
SIZED_BY_DATA = [
    ("DynamicStitch", [[LONG], [1.0]], {}),
    ("MaxPool", [PIXEL], WIDE_WINDOW),
    ("TensorListReserve", [-1, LONG], F32),
    ("TensorListFromTensor", [np.ones((2**28, 0), np.float32), -1], F32),
    ("TensorListResize", [SHORT_LIST, LONG], {}),
    ("TensorListSetItem", [SHORT_LIST, LONG, 1.0], {"resize_if_index_out_of_bounds": True}),
    ("TensorListScatterV2", [[1.0], [LONG], -1, -1], F32),
    ("TensorListScatterIntoExistingList", [SHORT_LIST, [1.0], [LONG]], {}),
    ("TensorListGetItem", [SHORT_LIST, 0, [LONG]], F32),
    ("TensorListStack", [("TensorListReserve", [[2**16], 2**16], F32), -1], F32),
    ("TensorArrayGatherV3", [ARRAY, np.arange(2**16, dtype=np.int32), 0.0], {"dtype": tfg.DType.FLOAT32}),
]


@pytest.mark.parametrize("case", SIZED_BY_DATA, ids=lambda case: case[0])
def test_a_size_that_no_shape_rule_tells_is_limited_too(case, tmp_path):
    source = tmp_path / "huge.pb"
    body = tfg.Body(tfg.graph_of(module := tfg.new_module()))

    def add(op_type, inputs, attrs, name=None):
        operands = [add(*x).outputs[0] if isinstance(x, tuple) else body.constant(x) for x in inputs]
        if op_type == "DynamicStitch":
            operands = [[operand] for operand in operands]
        return body.add(op_type, operands, attrs, name=name)

    add(*case, name="out")
    tfg.save(module, source)
    done = capped("tfg-run", source, "--fetches", "out")
    assert done.returncode == 1
    assert "node 'out'" in done.stderr
    assert "over the limit of" in done.stderr
    assert case[0] in capped("tfg-opt", source, "-p", "tfg-optimize", "--fetches", "out").stdout


def test_a_huge_splat_is_compared_but_not_spelled_out(tmp_path):
    (path := tmp_path / "splat.mlir").write_text(GRAPH.format(ONES))
    assert "(c:0) is unchanged" in capped("tfg-opt", path, "-p", "tfg-optimize", "--check").stderr
    assert "over 2 GiB when spelled out" in capped("tfg-run", path, "-o", tmp_path / "out.npz").stderr
    ones, twos = (np.broadcast_to([value, 0.0], (10**12, 2)) for value in (1.0, 2.0))
    assert difference(ones, twos).startswith(f"{10**12} of {2 * 10**12} elements differ, by up to 1:")


@pytest.mark.parametrize("shape", [(1,) * 100, (0, 2**62)])
def test_a_placeholder_that_no_array_fits(shape):
    module = tfg.new_module()
    tfg.Body(tfg.graph_of(module)).add(
        "Placeholder", attrs={"dtype": tfg.DType.FLOAT32, "shape": shape}, name="x"
    )
    assert list(tfg.check_passes(module, "tfg-cse").unchecked) == ["x:0"]
    with pytest.raises(tfg.TfgError, match="no array can have its shape"):
        tfg.run_passes(module, "tfg-bind{x=1}")
