"""What a caller sees of a graph whose 16-bit floats have become float32."""

import numpy as np
from support.programs import define, graph_builder, partitioned_call
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.ir.regions import nested_nodes

WIDEN = "tfg-float16-to-float32"
X = np.array([300, 400], np.float16)


def norm():
    """Its squares overflow in float16."""
    g = Sketch()
    squares = g.Square(g.input("x", (2,), DType.FLOAT16), name="squares")
    g.Sqrt(g.Sum(squares, g.body.constant(0)), name="out")
    return g


def test_the_interface_keeps_its_types_and_a_second_run_changes_nothing():
    module = norm().module
    tfg.run_passes(module, WIDEN)
    np.testing.assert_array_equal(tfg.Interpreter(module).run({"x": X})["out"], np.float16(500), strict=True)
    once = tfg.to_text(module)
    tfg.run_passes(module, WIDEN)
    assert tfg.to_text(module) == once


def test_the_interface_changes_on_request():
    module = norm().module
    tfg.choose_interface(module, feeds=["x=2xf16"], fetches=["out"])
    report = tfg.check_passes(module, f"{WIDEN}{{interface=true}},tfg-optimize", {"x": X})
    assert "f16" not in tfg.to_text(module) and "changes the interface" in report.unchecked[WIDEN]
    assert tfg.Interpreter(module).run({"x": np.float32([3, 4])})["out"] == 5


def test_a_tensor_that_is_fed_inside_the_graph_keeps_its_type():
    module = norm().module
    tfg.choose_interface(module, feeds=["squares"], fetches=["out"])
    tfg.run_passes(module, WIDEN)
    assert tfg.Interpreter(module).run({"squares": np.float16([40000, 50000])})["out"] == 300


def test_each_output_of_a_fetched_node_keeps_its_name_and_type():
    g = Sketch()
    g.TopKV2(g.input("x", (2,), DType.FLOAT16), g.body.constant(1), name="top")
    tfg.choose_interface(g.module, fetches=["top:0", "top:1"])
    report = tfg.check_passes(g.module, WIDEN, tolerance=0)
    assert report.checked == ["top:0", "top:1"] and g.body.node("top/float32").attr("T") is DType.FLOAT32


def test_a_function_keeps_its_signature_for_a_caller_that_cannot_change():
    module = tfg.new_module()
    function = define(module, "square", [DType.FLOAT16], lambda g, x: g.Square(x))
    body, g = graph_builder(module)
    x = body.add("Placeholder", attrs={"dtype": DType.FLOAT16, "shape": (2,)}, name="x").outputs[0]
    marked = partitioned_call(g, function, x)
    marked.set_attr("_grappler_do_not_remove", True)
    body.rename(partitioned_call(g, function, marked.outputs[0]), "out")
    assert tfg.check_passes(module, WIDEN).checked == ["out:0"]
    assert tfg.dtype_of(function.arguments[0].type) is DType.FLOAT16
    assert [n.attr("T") for n in nested_nodes(module) if n.op_type == "Square"] == [DType.FLOAT32]


def test_a_list_changes_with_all_its_ops():
    g = Sketch()
    shape, half = g.body.constant(-1), {"element_dtype": DType.FLOAT16}
    rows = g.TensorListFromTensor(g.input("x", (2, 3), DType.FLOAT16), shape, name="rows", **half)
    g.TensorListStack(rows, shape, name="out", **half)
    assert tfg.check_passes(g.module, WIDEN, tolerance=0).checked == ["out:0"]
    assert g.body.node("rows").attr("element_dtype") is DType.FLOAT32
