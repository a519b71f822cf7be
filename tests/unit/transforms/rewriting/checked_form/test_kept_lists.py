"""Lists and tensor arrays that stay lists in the checked form."""

import numpy as np
import pytest
from support.exports import Export, assert_checked_form
from support.programs import F32, graph_builder

import tfg_dialect as tfg
from tfg_dialect.forms.checked_form import main_function
from tfg_dialect.ir.regions import nested_nodes

X = np.arange(6, dtype=np.float32).reshape(3, 2)


def start(shape=(None, 2)):
    body, g = graph_builder(module := tfg.new_module())
    x = body.add("Placeholder", (), {"dtype": F32, "shape": shape}, name="x").outputs[0]
    return module, body, g, x, g.GatherV2(g.Shape(x), g.constant(0), g.constant(0))


def list_ops(module, body, result, options=""):
    """Those of the checked form, which must give what the graph gives."""
    body.add("Identity", [result], name="out")
    tfg.choose_interface(module, fetches=["out"])
    expected = tfg.Interpreter(module).run({"x": X})["out"]
    tfg.run_passes(module, f"tfg-to-checked-form{{optimize=false {options}}}".replace(" }", "}"))
    assert_checked_form(module)
    np.testing.assert_array_equal(Export(module).run({"x": X})["out"], expected)
    assert tfg.shape_of(main_function(module).returns[0].type)[1:] == expected.shape[1:]
    return [n.op_type.removeprefix("TensorList") for n in nested_nodes(module) if "Tensor" in n.op_type]


def up_to(g, count):
    return g.Range(g.constant(0), count, 1)


@pytest.mark.parametrize(("shape", "options"), [((None, 2), ""), ((3, 2), "keep_lists=true")])
def test_a_tf1_loop_over_rows(shape, options):
    module, body, g, x, count = start(shape)
    source, flow = g.node("TensorArrayV3", count, dtype=F32).outputs
    target, written = g.node("TensorArrayV3", count, dtype=F32).outputs
    filled = g.TensorArrayScatterV3(source, up_to(g, count), x, flow)

    def enter(value, is_constant=True):
        return g.Enter(value, frame_name="loop", is_constant=is_constant)

    merges = [
        g.node("Merge", [first, first]) for first in (enter(g.constant(0), False), enter(written, False))
    ]
    goes_on = g.LoopCond(g.Less(merges[0].outputs[0], enter(count)))
    switches = [g.node("Switch", merge.outputs[0], goes_on).outputs for merge in merges]
    index, written = (g.Identity(switch[1]) for switch in switches)
    row = g.TensorArrayReadV3(enter(source), index, enter(filled), dtype=F32)
    following = (
        g.AddV2(index, enter(g.constant(1))),
        g.TensorArrayWriteV3(enter(target), index, g.Neg(row), written),
    )
    for merge, value in zip(merges, following, strict=True):
        merge.operands = [merge.operands[0], g.NextIteration(value)]
    done = g.Exit(switches[1][0])
    rows = g.TensorArrayGatherV3(target, up_to(g, g.TensorArraySizeV3(target, done)), done, dtype=F32)
    assert sorted(list_ops(module, body, rows, options)) == [
        "FromTensor",
        "GetItem",
        "Reserve",
        "SetItem",
        "Stack",
    ]


def test_an_array_that_grows():
    module, body, g, x, count = start()
    array, flow = g.node("TensorArrayV3", g.constant(0), dtype=F32, dynamic_size=True).outputs
    flow = g.TensorArrayScatterV3(array, up_to(g, count), x, flow)
    flow = g.TensorArrayWriteV3(array, count, g.Sum(x, g.constant(0)), flow)
    rows = g.TensorArrayGatherV3(array, up_to(g, g.TensorArraySizeV3(array, flow)), flow, dtype=F32)
    assert list_ops(module, body, rows) == ["FromTensor", "SetItem", "Stack"]


def test_only_a_part_of_an_array_is_written_and_read():
    module, body, g, x, count = start()
    array, flow = g.node("TensorArrayV3", g.AddV2(count, 1), dtype=F32).outputs
    flow = g.TensorArrayScatterV3(array, up_to(g, count), x, flow)
    rows = g.TensorArrayGatherV3(array, up_to(g, count), flow, dtype=F32)
    assert list_ops(module, body, rows) == ["Reserve", "ScatterIntoExistingList", "Gather"]


def test_split_and_concat():
    module, body, g, x, _ = start((3, 2))
    array, flow = g.node("TensorArrayV3", g.constant(2), dtype=F32).outputs
    flow = g.TensorArraySplitV3(array, x, g.constant([1, 2], tfg.DType.INT64), flow)
    assert list_ops(module, body, g.TensorArrayConcatV3(array, flow, dtype=F32)) == ["Split", "ConcatV2"]


def test_an_item_tells_the_shape_that_the_list_does_not():
    module, body, g, x, count = start()
    items = g.TensorListSetItem(
        g.TensorListReserve(g.constant(-1), count, element_dtype=F32), g.constant(0), x
    )
    item = g.TensorListGetItem(items, g.constant(1), g.constant(-1), element_dtype=F32)
    assert list_ops(module, body, item) == ["Reserve", "SetItem", "GetItem"]


def test_stablehlo_names_the_array_that_is_in_the_way():
    module, body, g, x, _ = start((3, 2))
    array = body.add("TensorArrayV3", [g.constant(0)], {"dtype": F32, "dynamic_size": True}, name="array")
    flow = g.TensorArrayWriteV3(array.outputs[0], g.constant(0), x, array.outputs[1])
    body.add("TensorArrayReadV3", [array.outputs[0], g.constant(0), flow], {"dtype": F32}, name="out")
    tfg.choose_interface(module, fetches=["out"])
    with pytest.raises(tfg.TfgError, match="because of 'array': it makes an array that may grow"):
        tfg.run_passes(module, "tfg-lower-to-stablehlo")
