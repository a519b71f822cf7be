"""`-t stablehlo` and `save`: the calling convention, the files, the check, and plugins."""

import logging
import sys

import numpy as np
import pytest
from support.commands import EXAMPLES, run
from support.exports import Export, names_of
from support.programs import graph_builder

import tfg_dialect as tfg
from tfg_dialect.lowering import hlo, lowering
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.transforms.rewriting.stablehlo.table import PLUGIN_LOWERINGS

LOWER, F32 = "tfg-lower-to-stablehlo", tfg.DType.FLOAT32
FIXED = "--feeds", "features=1x2", "-t", "stablehlo"
FEATURES = np.float32([[3, -1]])


@pytest.fixture(autouse=True)
def registrations():
    with temporary_registrations():
        yield
    PLUGIN_LOWERINGS.clear()


def example_score():
    (interpreter := tfg.Interpreter(tfg.load(EXAMPLES / "model"))).initialize()
    return interpreter.run({"features": FEATURES})["score"]


def placeholder(body, name, shape=(2,), dtype=F32):
    return body.add("Placeholder", (), {"dtype": dtype, "shape": shape}, name=name).outputs[0]


def counter(handle_op="VarHandleOp"):
    """`total += x * rate`, and `out` reads the new total."""
    body, g = graph_builder(module := tfg.new_module())
    stated = {"dtype": F32, "shape": (2,)} if handle_op == "VarHandleOp" else {"dtype": tfg.DType.RESOURCE}
    total, rate = (
        body.add(handle_op, (), stated | ({"shared_name": name} if "shape" in stated else {}), name=name)
        for name in ("total", "rate")
    )
    step = g.Mul(placeholder(body, "x"), g.ReadVariableOp(rate, dtype=F32))
    added = body.add("AssignAddVariableOp", [total, step])
    body.add("ReadVariableOp", [total], {"dtype": F32}, name="out", controls=[added.control])
    return module


def config_file(folder, *variables):
    feed = 'feed { id { node_name: "x" } shape { dim { size: 2 } } } fetch { id { node_name: "out" } }'
    typed = "type: DT_FLOAT shape { dim { size: 2 } }"
    (file := folder / "config.pbtxt").write_text(
        " ".join([feed, *(f"variable {{ {v} {typed} }}" for v in variables)])
    )
    return file


def test_a_signature_is_sorted_by_its_keys_and_the_users_names_keep_their_order():
    body, g = graph_builder(module := tfg.new_module())
    a, b, c = (placeholder(body, name) for name in "abc")
    for name, value in [("p", g.Sub(a, b)), ("q", g.Mul(c, b))]:
        body.add("Identity", [value], name=name)
    by_user = module.clone()
    tfg.choose_interface(by_user, feeds=["c"], fetches=["q", "p"])
    feeds, fetches = (
        tuple(tfg.Port(tfg.TensorId(node), key) for node, key in side)
        for side in (["az", "by", "cx"], ["pw", "qv"])
    )
    tfg.set_interface(
        module, tfg.Interface((tfg.EntryPoint("serving_default", tfg.Role.SIGNATURE, feeds, fetches),))
    )
    for each in (module, by_user):
        tfg.run_passes(each, LOWER)
    assert names_of(module) == [["x", "y", "z"], ["v", "w"]]
    assert names_of(by_user) == [["c", "a", "b"], ["q", "p"]]
    assert Export(module).run({"x": [1, 2], "y": [3, 4], "z": [5, 5]})["w"].tolist() == [2, 1]


def test_an_input_that_folding_makes_needless_stays_an_argument():
    body, g = graph_builder(module := tfg.new_module())
    g.Reshape(placeholder(body, "x"), g.Shape(placeholder(body, "like", (2, 1))))
    tfg.run_passes(module, LOWER)
    assert names_of(module)[0] == ["like", "x"]


def test_saving_lowers_a_copy(tmp_path):
    module = tfg.load(EXAMPLES / "model", feeds="features=1x2")
    before = tfg.to_text(module)
    tfg.save(module, tmp_path / "model.mlir", "stablehlo")
    assert tfg.to_text(module) == before
    assert [file.name for file in tmp_path.iterdir()] == ["model.mlir"]
    assert np.allclose(
        Export(tfg.load(tmp_path / "model.mlir")).run({"features": FEATURES})["score"], example_score()
    )
    assert (
        tfg.to_bytes(tfg.load(tmp_path / "model.mlir"), "stablehlo") == (tmp_path / "model.mlir").read_bytes()
    )


def test_weights_go_beside_the_module_in_the_order_of_its_arguments(tmp_path):
    run(
        "tfg-opt",
        EXAMPLES / "model",
        *FIXED,
        "--weights-as-arguments",
        "--check",
        "--strict",
        "-o",
        tmp_path / "m.mlir",
    )
    weights, module = dict(np.load(tmp_path / "m.npz")), tfg.load(tmp_path / "m.mlir")
    assert names_of(module)[0] == ["features", *weights] and len(weights) >= 2
    assert "tfg.value" not in (tmp_path / "m.mlir").read_text()
    assert np.allclose(Export(module, **weights).run({"features": FEATURES})["score"], example_score())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-t", "stablehlo", "--weights-as-arguments", "-o", "m.mlir"], "input 'features' has unknown sizes"),
        ([*FIXED, "--weights-as-arguments", "-o", "m.npz"], "give it another name"),
        ([*FIXED, "--weights-as-arguments"], "needs -t stablehlo, and a file"),
        ([*FIXED, "--weights-as-arguments", "-o", "m.mlir", "--check", "--input", "m.npz"], "it is an input"),
    ],
)
def test_a_failure_leaves_both_files(tmp_path, flags, message):
    (tmp_path / "m.mlir").write_text("old")
    np.savez(tmp_path / "m.npz", features=FEATURES)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    done = run("tfg-opt", EXAMPLES / "model", *flags, cwd=tmp_path, check=False)
    assert done.returncode and message in done.stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("handle_op", ["VarHandleOp", "Placeholder"])
def test_a_config_orders_and_names_its_variables(tmp_path, handle_op):
    module = counter(handle_op)
    tfg.choose_interface(
        module, config=config_file(tmp_path, 'node_name: "total" name: "sum"', 'node_name: "rate"')
    )
    report = tfg.check_passes(module := tfg.parse(tfg.to_text(module)), LOWER)
    assert names_of(module) == [["x", "sum", "rate"], ["out", "sum", "rate"]]
    assert {"out:0", "variable total"} <= set(report.checked) and report.runtime == "XLA"
    export = Export(module, sum=[1, 1], rate=[2, 3])
    assert [export.run({"x": [1, 2]})["out"].tolist() for _ in range(2)] == [[3, 7], [5, 13]]


def test_a_read_only_variable_is_no_result_and_must_not_be_written(tmp_path):
    tfg.choose_interface(
        module := counter(), config=config_file(tmp_path, 'node_name: "rate" readonly: true')
    )
    tfg.run_passes(module, LOWER)
    assert names_of(module) == [["x", "rate", "total"], ["out", "total"]]
    tfg.choose_interface(
        module := counter(), config=config_file(tmp_path, 'node_name: "total" readonly: true')
    )
    with pytest.raises(tfg.TfgError, match="'total' is read-only, but the graph writes it"):
        tfg.run_passes(module, LOWER)


def test_a_variable_that_a_config_lists_is_not_frozen(tmp_path):
    variable = next(n for n in tfg.graph_of(tfg.load(EXAMPLES / "model")).nodes if n.op_type == "VarHandleOp")
    feed = 'feed { id { node_name: "x" } shape { dim { size: 1 } dim { size: 2 } } }'
    (config := tmp_path / "c.pbtxt").write_text(
        f'{feed} fetch {{ id {{ node_name: "y" }} }} variable {{ node_name: "{variable.node_name}" name: "v" }}'
    )
    tfg.run_passes(module := tfg.load(EXAMPLES / "model", config=config), LOWER)
    assert names_of(module) == [["x", "v"], ["y", "v"]]
    assert np.allclose(Export(module).run({"x": FEATURES})["y"], example_score())


def test_a_handle_needs_the_type_of_its_variable():
    with pytest.raises(tfg.TfgError, match=r"(?s)--feeds rate=SIZESxf32.*--feeds total=SIZESxf32"):
        tfg.run_passes(counter("Placeholder"), LOWER)
    tfg.choose_interface(module := counter("Placeholder"), feeds=["total=2xf32", "rate=f32"])
    tfg.run_passes(module, LOWER)
    assert Export(module, rate=2).run({"x": [1, 2]})["out"].tolist() == [2, 4]


def with_a_custom_op():
    tfg.register_op(
        'name: "Twice" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    )
    tfg.shape_rule("Twice")(lambda x: x.shape)
    body, g = graph_builder(module := tfg.new_module())
    g.Twice(placeholder(body, "x"))
    return module


def test_the_check_runs_a_plugins_lowering_and_names_a_wrong_one():
    module = with_a_custom_op()
    with pytest.raises(tfg.TfgError, match=r"Twice \(1 node, 'n/Twice'\): it has no lowering"):
        tfg.run_passes(module.clone(), LOWER)
    lowering("Twice")(lambda x: x + x)
    assert not tfg.check_passes(module.clone(), LOWER).checked, (
        "without a kernel there is nothing to compare with"
    )
    tfg.kernel("Twice")(lambda x: 2 * x)
    assert tfg.check_passes(module.clone(), LOWER).checked == ["n/Twice:0"]
    lowering("Twice")(lambda x: x * 2.01)
    with pytest.raises(tfg.ResultChanged, match=f"{LOWER} changed 'n/Twice:0'"):
        tfg.check_passes(module.clone(), LOWER)
    tfg.run_passes(module, "tfg-to-checked-form")
    with pytest.raises(tfg.ResultChanged, match=f"{LOWER} changed"):
        tfg.check_passes(module, LOWER)


def test_the_check_names_a_wrong_update_of_a_variable():
    tfg.choose_interface(module := counter(), fetches="x", targets="AssignAddVariableOp")
    lowering("AddV2")(lambda x, y: x - y)
    with pytest.raises(tfg.ResultChanged, match="changed 'variable total'"):
        tfg.check_passes(module, LOWER)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x[:1], r"it returns \(tensor<1xf32>\), not \(tensor<2xf32>\)"),
        (hlo.popcnt, "does not accept float32"),
    ],
)
def test_a_faulty_lowering_is_a_bug_that_names_its_node(function, message):
    module = with_a_custom_op()
    lowering("Twice")(lambda x: function(x))
    with pytest.raises(tfg.OpBug, match=rf"n/Twice.*{message}"):
        tfg.run_passes(module, LOWER)


def test_a_lowering_must_fit_its_op():
    with pytest.raises(tfg.TfgError, match="asks for 'alpah'"):
        lowering("LeakyRelu")(lambda x, *, alpah: x)


def test_without_xla_nothing_counts_as_checked(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "jax", None)
    with caplog.at_level(logging.WARNING):
        report = tfg.check_passes(tfg.load(EXAMPLES / "products.mlir"), f"tfg-to-checked-form,{LOWER}")
    assert not report.checked and not report.runtime and "pip install 'tfg-opt[xla]'" in caplog.text
    with pytest.raises(tfg.TfgError, match="incomplete"):
        tfg.check_passes(tfg.load(EXAMPLES / "products.mlir"), LOWER, strict=True)


def test_another_stablehlo_dialect_does_not_clash(tmp_path):
    """A package that registers the name as xdsl-jax does."""
    (tmp_path / "xdsl_jax.py").write_text(
        "from xdsl.ir import Dialect\nfrom xdsl.universe import Universe\n"
        "UNIVERSE = Universe(all_dialects={'stablehlo': lambda: Dialect('stablehlo')})"
    )
    (metadata := tmp_path / "xdsl_jax-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: xdsl-jax\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[xdsl.universe]\nxdsl_jax = xdsl_jax:UNIVERSE\n")
    script = f"xdsl-opt -f tfg {EXAMPLES}/products.mlir -p {LOWER} | tfg-opt -p cse"
    assert (
        "stablehlo.multiply"
        in run("bash", "-o", "pipefail", "-c", script, env={"PYTHONPATH": str(tmp_path)}).stdout
    )


def test_a_variable_of_an_open_shape_takes_that_of_its_feed_or_its_saved_value():
    body = tfg.Body(tfg.graph_of(module := counter()))
    body.node("total").set_attr("shape", tfg.ShapeAttr.of((None,)))
    with pytest.raises(tfg.TfgError, match="--feeds total=SIZESxf32"):
        tfg.run_passes(module.clone(), LOWER)
    tfg.choose_interface(fed := module.clone(), feeds="total=2xf32")
    body.add("AssignVariableOp", [body.node("total"), body.constant([5.0, 6.0])], name="start")
    serving = tfg.EntryPoint("user", tfg.Role.USER, fetches=(tfg.Port(tfg.TensorId("out")),))
    tfg.set_interface(
        module, tfg.Interface((serving, tfg.EntryPoint("start", tfg.Role.INITIALIZER, targets=("start",))))
    )
    for each, expected in [(fed, [1, 2]), (module, [6, 8])]:
        tfg.run_passes(each, LOWER)
        assert Export(each, rate=[1, 1]).run({"x": [1, 2]})["out"].tolist() == expected


def test_the_operands_of_an_obstacle_are_not_reported_after_a_decomposition():
    body, g = graph_builder(module := tfg.new_module())
    g.node("DestroyResourceOp", g.VarHandleOp(dtype=F32, shape=(2,), shared_name="v"))
    g.Softsign(placeholder(body, "x"))
    with pytest.raises(tfg.TfgError, match=r"StableHLO:\n  DestroyResourceOp \(1 node[^\n]*$"):
        tfg.run_passes(module, LOWER)


def test_a_variable_has_one_name_on_both_sides():
    body = tfg.Body(tfg.graph_of(module := counter()))
    body.node("total").set_attr("shared_name", "out")
    tfg.run_passes(module, LOWER)
    assert names_of(module) == [["x", "out_1", "rate"], ["out", "out_1"]]


def test_a_large_constant_of_a_checked_form_becomes_an_argument_too():
    body, g = graph_builder(module := tfg.new_module())
    g.Mul(placeholder(body, "x", (300,)), body.constant(np.arange(300), F32, name="w").outputs[0])
    tfg.run_passes(module, f"tfg-to-checked-form,{LOWER}{{weights-as-arguments=true}}")
    assert names_of(module)[0] == ["x", "w"] and Export(module).variables["w"][-1] == 299


@pytest.mark.parametrize(("feeds", "is_random"), [(["x"], False), (["x", "keep_prob"], True)])
def test_dropout_goes_if_its_rate_keeps_its_default(feeds, is_random):
    body, g = graph_builder(module := tfg.new_module())
    x, attrs = placeholder(body, "x"), {"dtype": F32, "shape": ()}
    keep = body.add("PlaceholderWithDefault", [body.constant(1.0)], attrs, name="keep_prob").outputs[0]
    mask = g.Floor(g.AddV2(keep, g.RandomUniform(g.Shape(x), dtype=F32)))
    body.add("Mul", [g.RealDiv(x, keep), mask], name="out")
    tfg.choose_interface(module, feeds=feeds, fetches=["out"])
    tfg.run_passes(module, "tfg-to-checked-form")
    assert ("RandomUniform" in tfg.to_text(module)) == is_random
