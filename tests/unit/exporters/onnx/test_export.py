"""From a model to a file: names, options, errors, plugins and the check."""

import shlex
import sys

import numpy as np
import onnx
import pytest
from support.commands import EXAMPLES, run
from support.exports import Onnx
from support.programs import F32, define, graph_builder, partitioned_call
from support.sketch import Sketch
from support.stored_models import MODELS, X, answer

import tfg_dialect as tfg
from tfg_dialect.api.onnx_export import onnx_export
from tfg_dialect.exporters.onnx import files
from tfg_dialect.exporters.onnx.schemas import OPSETS
from tfg_dialect.exporters.onnx.table import PLUGIN_RULES
from tfg_dialect.onnx import onnx_rule, op, ox
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.semantics.running.onnx_runtime import OnnxProgram

MODEL, CONVOLUTION = EXAMPLES / "model", EXAMPLES / "convolution.mlir"


@pytest.fixture(autouse=True)
def registrations():
    with temporary_registrations():
        yield
    PLUGIN_RULES.clear()


@pytest.mark.parametrize("name", ["captures", "dense_table", "keras_model", "mutable_table", "signatures"])
def test_a_saved_model_gives_tensorflows_answers(name):
    for key, found in Onnx(tfg.load(MODELS / name)).run({"x": X, "inputs": X}).items():
        np.testing.assert_allclose(found, answer(name, f"serving_default/{key}"), rtol=1e-5)


@pytest.mark.parametrize("name", ["with_table/model.meta", "trained/model.meta", "v1_format/model-7.meta"])
def test_a_meta_graph_gives_tensorflows_answer(name):
    model = Onnx(tfg.load(MODELS / name, fetches="y"))
    np.testing.assert_allclose(model.run({"x": X})["y"], answer(name), rtol=1e-5)


def test_a_frozen_graph_and_a_checked_form_give_the_same(tmp_path):
    expected = Onnx(tfg.load(MODEL)).run({"features": X})["score"]
    run("tfg-opt", MODEL, "-p", "tfg-freeze", "-o", tmp_path / "frozen.pb")
    run("tfg-opt", MODEL, "-p", "tfg-to-checked-form", "-o", tmp_path / "checked.mlir")
    assert (Onnx(tfg.load(tmp_path / "frozen.pb")).run({"x": X})["y"] == expected).all()
    assert (Onnx(tfg.load(tmp_path / "checked.mlir")).run({"features": X})["score"] == expected).all()


def test_the_bytes_are_the_same_in_each_process(tmp_path):
    for seed in "1", "2":
        run("tfg-opt", MODELS / "keras_model", "-o", tmp_path / f"{seed}.onnx", env={"PYTHONHASHSEED": seed})
    module = tfg.load(MODELS / "keras_model")
    before, content = tfg.to_text(module), tfg.to_bytes(module, "onnx")
    assert (tmp_path / "1.onnx").read_bytes() == (tmp_path / "2.onnx").read_bytes() == content
    assert tfg.to_text(module) == before


def test_the_names_of_sizes_show_which_are_equal():
    g = Sketch()
    a, b = g.input("a", (None, None)), g.input("b", (None, 3))
    g.Transpose(a, g.body.constant(np.int32([1, 0])), name="turned")
    g.Reshape(b, g.body.constant(np.int32([-1])), name="flat")
    g.Unique(g.Reshape(a, g.body.constant(np.int32([-1]))), name="distinct")
    tfg.choose_interface(g.module, fetches=["turned", "flat", "distinct", "b"])
    assert Onnx(g.module).ends == {
        "a": ["a_dim0", "a_dim1"],
        "b": ["b_dim0", 3],
        "turned": ["a_dim1", "a_dim0"],
        "flat": ["3*b_dim0"],
        "distinct": ["distinct_dim0"],
        "b_out": ["b_dim0", 3],
    }


def test_pythons_equality_keeps_the_rank_of_unknown_sizes():
    g = Sketch()
    g.Equal(g.input("a", (None, 2)), g.input("b", (None, 1)), incompatible_shape_error=False, name="same")
    assert Onnx(g.module).run({"a": X, "b": X[:, :1]})["same"].tolist() == [[True, False]] * 2


@pytest.mark.parametrize("opset", [OPSETS[0], OPSETS[-1]])
def test_the_opset_is_chosen(opset):
    assert [each.version for each in Onnx(tfg.load(MODEL), opset=opset).model.opset_import] == [opset]


def test_an_input_may_have_its_channels_first(tmp_path):
    file = tmp_path / "first.onnx"
    said = run("tfg-opt", CONVOLUTION, "--channels-first", "image", "--check", "-o", file).stderr
    assert "in ONNX Runtime" in said
    image = np.random.default_rng(0).random((2, 8, 8, 3), np.float32)
    (found,) = OnnxProgram(file).run({"image": image.transpose(0, 3, 1, 2)})
    plain = Onnx(tfg.load(CONVOLUTION))
    np.testing.assert_allclose(found, plain.run({"image": image})["mean"], rtol=1e-6)
    assert plain.ops.count("Transpose") == 1
    assert "Transpose" not in {node.op_type for node in onnx.load(file).graph.node}


def two_layers():
    g, rng = Sketch(), np.random.default_rng(0)
    weights = [rng.random(shape, np.float32) for shape in ((2, 700), (700, 9))]
    hidden = g.Relu(g.MatMul(g.input("x", (None, 2)), g.body.constant(weights[0])))
    g.MatMul(hidden, g.body.constant(weights[1]), name="y")
    return g.module, np.maximum(X @ weights[0], 0) @ weights[1]


def test_weights_past_the_limit_go_into_a_file_beside_the_model(tmp_path, monkeypatch):
    module, expected = two_layers()
    tfg.save(module, tmp_path / "small.onnx")
    monkeypatch.setattr(files, "MAX_MESSAGE_BYTES", 10_000)
    tfg.save(module, tmp_path / "large.onnx")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["large.onnx", "large.onnx.data", "small.onnx"]
    assert (tmp_path / "large.onnx").stat().st_size < 1000
    onnx.checker.check_model(tmp_path / "large.onnx", full_check=True)
    np.testing.assert_allclose(OnnxProgram(tmp_path / "large.onnx").run({"x": X})[0], expected, rtol=1e-5)
    assert tfg.check_passes(module.clone(), [onnx_export()]).runtime == "ONNX Runtime"
    with pytest.raises(tfg.TfgError, match="write the model to a file with -o"):
        tfg.to_bytes(module, "onnx")


def test_a_model_that_no_graph_def_could_hold_is_exported(monkeypatch):
    monkeypatch.setattr("tfg_dialect.transforms.rewriting.freezing.variables._MAX_GRAPH_BYTES", 8)
    with pytest.raises(tfg.TfgError, match="2 GB"):
        tfg.run_passes(tfg.load(MODEL), "tfg-freeze")
    assert "Gemm" in Onnx(tfg.load(MODEL)).ops


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--opset", "13"], "the opset must be from 14 to 23, not 13"),
        (["--channels-first", "picture"], "picture"),
        (["--channels-first", "features"], "rank"),
        (["--weights-as-arguments"], "stablehlo"),
        (["-t", "pb", "--opset", "17"], "ONNX"),
    ],
)
def test_a_wrong_option_leaves_the_output_untouched(tmp_path, flags, message):
    (file := tmp_path / "model.onnx").write_bytes(b"mine")
    done = run("tfg-opt", MODEL, "-o", file, *flags, check=False)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr
    assert file.read_bytes() == b"mine"


def test_the_feeds_of_an_error_reach_into_calls(tmp_path):
    def features(g, text):
        buckets = g.StringToHashBucketFast(g.StringStrip(text), num_buckets=9)
        return g.Sqrt(g.Cast(buckets, DstT=F32))

    body, g = graph_builder(module := tfg.new_module())
    text = body.add("Placeholder", (), {"dtype": tfg.DType.STRING, "shape": (None,)}, name="text").outputs[0]
    call = partitioned_call(g, define(module, "features", [tfg.DType.STRING], features), text)
    body.add("Exp", call.outputs, name="y")
    tfg.save(module, source := tmp_path / "hashed.pb")
    command = "tfg-opt", source, "--fetches", "y", "-o", tmp_path / "model.onnx"
    said = run(*command, check=False).stderr
    assert "StringStrip (1 node" in said and "StringToHashBucketFast (1 node" in said
    flags = shlex.split(said.partition("to cut these off, add ")[2])
    assert "in ONNX Runtime" in run(*command, *flags, "--check").stderr
    (name,) = (value.name for value in onnx.load(tmp_path / "model.onnx").graph.input)
    (found,) = OnnxProgram(tmp_path / "model.onnx").run({name: np.int64([4, 0])})
    np.testing.assert_allclose(found, np.exp([2, 0]), rtol=1e-6)


def test_a_cut_signature_is_checked_without_its_input(tmp_path):
    (product,) = (node for node in tfg.graph_of(tfg.load(MODEL)).nodes if node.op_type == "MatMul")
    flags = "--feeds", f"{product.node_name}=?x1", "--check", "--strict"
    assert "in ONNX Runtime" in run("tfg-opt", MODEL, *flags, "-o", tmp_path / "cut.onnx").stderr
    assert [value.name for value in onnx.load(tmp_path / "cut.onnx").graph.input] == [product.node_name]


def with_custom_op():
    tfg.register_op(
        'name: "Cube" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    )
    tfg.shape_rule("Cube")(lambda x: x.shape)
    tfg.kernel("Cube")(lambda x: x**3)
    g = Sketch()
    g.Cube(g.input("x", (None, 2)), name="y")
    return g.module


def test_a_plugin_adds_a_rule():
    module = with_custom_op()
    with pytest.raises(tfg.TfgError, match=r"Cube \(1 node, 'y'\): it has no ONNX form"):
        tfg.to_bytes(module, "onnx")
    onnx_rule("Cube")(lambda x: x * x * x)
    assert (Onnx(module).run({"x": X})["y"] == X**3).all()


def test_the_check_finds_a_wrong_rule():
    module = with_custom_op()
    onnx_rule("Cube")(lambda x: op.Abs(x) * x * x)
    with pytest.raises(tfg.ResultChanged, match="the export to ONNX changed 'y:0'"):
        tfg.check_passes(module, [onnx_export()])


def test_what_onnx_runtime_refuses_is_not_written(tmp_path):
    module = with_custom_op()
    onnx_rule("Cube")(lambda x: ox.cast(ox.cast(x, tfg.DType.INT32) / 0, F32))
    with pytest.raises(tfg.TfgError, match="ONNX Runtime refuses the model"):
        tfg.save(module, tmp_path / "model.onnx")
    assert not [*tmp_path.iterdir()]


def test_a_plugin_may_use_an_op_of_its_own_domain():
    module = with_custom_op()
    onnx_rule("Cube")(lambda x: ox.add_node("Cube", [x], {}, [x.type], "org.example"))
    assert onnx.load_from_string(tfg.to_bytes(module, "onnx")).graph.node[0].domain == "org.example"


def test_a_rule_that_does_not_fit_is_named():
    module = with_custom_op()
    with pytest.raises(tfg.TfgError, match="power"):
        onnx_rule("Cube")(lambda x, *, power: x)
    onnx_rule("Cube")(lambda x: x > 0)
    with pytest.raises(Exception, match="a bug in the ONNX rule of Cube: it returned"):
        tfg.to_bytes(module, "onnx")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    report = tfg.check_passes(tfg.load(MODEL), [onnx_export()])
    assert not report.checked and "tfg-opt[onnxruntime]" in str(report.unchecked)
    monkeypatch.setitem(sys.modules, "onnx_ir", None)
    with pytest.raises(tfg.TfgError, match=r"pip install 'tfg-opt\[onnx\]'"):
        tfg.to_bytes(tfg.load(MODEL), "onnx")


def test_a_one_that_is_divided_keeps_its_axes():
    g = Sketch()
    g.Mul(g.RealDiv(g.body.constant(np.float32([[1]])), g.input("a", (2,))), g.input("b", (2,)), name="y")
    assert Onnx(g.module).run({"a": np.float32([2, 4]), "b": np.float32([6, 4])})["y"].tolist() == [[3, 1]]


def test_a_model_without_outputs_is_refused():
    g = Sketch()
    g.Neg(g.input("x"), name="y")
    tfg.choose_interface(g.module, fetches=["^y"])
    with pytest.raises(tfg.TfgError, match="needs an output"):
        tfg.to_bytes(g.module, "onnx")


def test_loops_that_are_nested_too_deep_are_refused():
    def nested(x, depth):
        return ox.loop(2, lambda _, x: [nested(x, depth - 1)], [x])[0] if depth else -x

    module = with_custom_op()
    onnx_rule("Cube")(lambda x: nested(x, 32))
    with pytest.raises(tfg.TfgError, match="nested more than 31 deep"):
        tfg.to_bytes(module, "onnx")


def test_a_folder_with_the_name_of_the_file_gets_no_saved_model(tmp_path):
    (folder := tmp_path / "model.onnx").mkdir()
    with pytest.raises(tfg.TfgError, match="directory"):
        tfg.save(tfg.load(MODEL), folder)
    assert not [*folder.iterdir()]
