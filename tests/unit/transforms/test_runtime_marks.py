"""What a runtime looks for in a graph is still there after the passes."""

import numpy as np
import pytest
from support.programs import F32, define
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr

I32 = DType.INT32


def after(g, passes="tfg-optimize", feeds=()):
    """The nodes that remain, by name."""
    tfg.choose_interface(g.module, feeds=feeds, fetches=["out"])
    tfg.run_passes(g.module, passes)
    return {node.node_name: node for node in tfg.graph_of(g.module).nodes}


def tpu_cluster(g, name, x):
    member, pivot = {"_tpu_replicate": name}, g.NoOp(name=f"{name}/pivot", _pivot_for_cluster=name)
    metadata = g.TPUReplicateMetadata(name=f"{name}/metadata", num_replicas=1, after=[pivot], **member)
    g.TPUCompilationResult(name=f"{name}/status", _tpu_compilation_status=name, after=[metadata])
    entry = g.Identity(g.TPUReplicatedInput([x]), name=f"{name}/in", _tpu_input_identity=True, **member)
    result = g.Identity(g.Exp(entry, **member), name=f"{name}/out", _tpu_output_identity=True, **member)
    return g.TPUReplicatedOutput(result, num_replicas=1)


def test_a_tpu_cluster_stays_whole_or_goes_whole():
    g = Sketch()
    x = g.input("x")
    tpu_cluster(g, "idle", x)
    g.Neg(tpu_cluster(g, "used", x), name="out")
    assert {name for name in after(g) if "/" in name} == {
        f"used/{part}" for part in ("pivot", "metadata", "status", "in", "out")
    }


@pytest.mark.parametrize("mark", ["_xla_compile_id", "_tpu_replicate", "_XlaScope"])
def test_a_replacement_stays_in_its_cluster(mark):
    g, member = Sketch(), {mark: "c"}
    entry = g.Identity(g.input("x", [2]), **member)
    size = g.Cast(g.Shape(entry, **member), DstT=F32, **member)
    twice = g.Neg(g.Neg(g.Mul(entry, size, **member), **member), **member)
    flat = g.Reshape(
        g.ExpandDims(twice, g.Const(value=np.int32(0), dtype=I32, **member), **member),
        g.Shape(entry, **member),
        **member,
    )
    g.XlaClusterOutput(g.Identity(flat, **member), name="out")
    nodes = after(g)
    assert not {"Shape", "Cast", "Neg", "ExpandDims"} & {node.op_type for node in nodes.values()}
    assert [name for name, node in nodes.items() if node.attr(mark) != "c"] == ["x", "out"]


@pytest.mark.parametrize(("passes", "stays"), [("tfg-optimize", True), ("tfg-optimize{aggressive}", False)])
def test_a_call_with_variants_for_devices_stays_unless_asked(passes, stays):
    g = Sketch()
    for device in "CPU", "GPU":
        define(
            g.module, device, [F32], lambda f, x: f.Exp(x), api_implements="exp", api_preferred_device=device
        )
    g.PartitionedCall([g.input("x")], f=FuncAttr.of("CPU"), Tout=[F32], name="out")
    assert (after(g, passes)["out"].op_type == "PartitionedCall") == stays
    assert set(tfg.functions_of(g.module)) == ({"CPU", "GPU"} if stays else set())


@pytest.mark.parametrize(("passes", "stays"), [("tfg-optimize", True), ("tfg-optimize{aggressive}", False)])
def test_a_call_that_a_converter_replaces_keeps_even_an_unused_argument(passes, stays):
    g = Sketch()
    define(g.module, "composite", [F32, F32], lambda f, x, _: f.Exp(x), _implements="my_op")
    g.PartitionedCall(
        [g.input("x"), g.body.constant(2.0)], f=FuncAttr.of("composite"), Tout=[F32], name="out"
    )
    out = after(g, passes)["out"]
    assert (out.op_type, len(out.inputs)) == (("PartitionedCall", 2) if stays else ("Exp", 1))


def test_nodes_that_are_marked_to_stay_do():
    g, mark = Sketch(), {"_grappler_do_not_remove": True}
    x, one = g.input("x"), g.body.constant(1, F32)
    define(g.module, "f", [F32], lambda f, x: f.Exp(x))
    marked = [
        g.Mul(x, one, name="neutral", **mark),
        g.AddV2(one, one, name="foldable", **mark),
        g.Identity(x, name="copy", **mark),
        g.Abs(x, name="twin", **mark),
        g.f(x, name="call", **mark),
    ]
    g.Concat(g.body.constant(0, I32), [g.Abs(x), *marked], name="out")
    marked.append(g.Neg(x, name="unused", **mark))
    expected, nodes = {node.node_name: node.op_type for node in marked}, after(g)
    assert {name: nodes[name].op_type for name in expected} == expected


def batch_of_32():
    def stated(*shape):
        return {"_output_shapes": [tfg.ShapeAttr(shape)]}

    g = Sketch()
    define(g.module, "f", [F32], lambda f, x: f.node("Exp", x, **stated(32, 6)).outputs[0], _noinline=True)
    x = g.Placeholder(name="x", dtype=F32, shape=[32, 6], **stated(32, 6))
    return g, g.f(g.Relu(x, **stated(32, 6)), **stated(32, 6))


def test_a_new_batch_size_leaves_no_stale_shape():
    g, y = batch_of_32()
    g.Neg(y, name="out")
    tfg.choose_interface(g.module, feeds=["x=5x6"], fetches=["out"])
    assert tfg.check_passes(g.module, "tfg-optimize").checked == ["out:0"]
    assert "size: 32" not in str(tfg.to_graph_def(g.module))


@pytest.mark.parametrize(("batch", "warns"), [(32, True), (-1, False)])
def test_a_batch_size_in_a_reshape_gets_a_warning(batch, warns, caplog):
    g, y = batch_of_32()
    g.Reshape(y, g.body.constant([batch, 2, 3], I32), name="out")
    after(g, feeds=["x=5x6"])
    assert ("node 'out' (Reshape): it always fails" in caplog.text) == warns


def test_a_fused_op_fails_where_xla_would_have_to_compile_it():
    def layer(f, x):
        return f.Relu(f.BiasAdd(f.MatMul(x, f.constant([[2], [3]], F32)), f.constant([1], F32)))

    g = Sketch()
    define(g.module, "f", [F32], layer)
    g.PartitionedCall([g.input("x", [1, 2])], f=FuncAttr.of("f"), Tout=[F32], name="out")
    call = after(g, "tfg-remapper")["out"]
    assert tfg.Interpreter(g.module).run({"x": [[1, 1]]})["out"].tolist() == [[6]]
    call.set_attr("_XlaMustCompile", True)
    with pytest.raises(tfg.KernelError, match="XLA"):
        tfg.Interpreter(g.module).run({"x": [[1, 1]]})


def test_marked_control_flow_is_not_folded_or_trimmed():
    g, mark = Sketch(), {"_grappler_do_not_remove": True}
    x, true = g.input("x"), g.body.constant(True)
    define(g.module, "f", [F32], lambda f, x: [f.Exp(x), f.node("Tanh", x, **mark).outputs[0]])
    branches = dict.fromkeys(["then_branch", "else_branch"], FuncAttr.of("f"))
    chosen = g.If(true, [x], Tout=[F32, F32], name="if", **branches, **mark)
    trimmed = g.If(g.input("p", (), DType.BOOL), [x], Tout=[F32, F32], name="trimmed", **branches)
    merge = g.Merge([*map(g.Abs, g.Switch(x, true).outputs)], name="merge", **mark)
    g.AddN([node.outputs[0] for node in (chosen, trimmed, merge)], name="out")
    nodes = after(g)
    assert (nodes["if"].op_type, nodes["merge"].op_type) == ("If", "Merge")
    assert all("Tanh" in {node.op_type for node in f.nodes} for f in tfg.functions_of(g.module).values())


@pytest.mark.parametrize(("capacity", "folds"), [(-1, True), (4, False)])
def test_xla_takes_the_capacity_of_a_list_for_its_length(capacity, folds):
    g = Sketch()
    items = g.EmptyTensorList(g.body.constant([2], I32), g.body.constant(capacity, I32), element_dtype=F32)
    g.TensorListLength(items, name="out")
    assert (after(g)["out"].op_type == "Const") == folds
