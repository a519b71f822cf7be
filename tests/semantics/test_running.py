"""The interpreter, and folding and shape inference checked against it on generated graphs."""

import shutil
import sys
import weakref

import numpy as np
import pytest
from support.commands import ROOT, run
from support.flow_graphs import F32, add_function, generated, graph, loop

import tfg_dialect as tfg
from tfg_dialect.semantics.running.interpreter import main_entry
from tfg_dialect.transforms.folding.constant_folding import FoldConstants


def test_nested_loops():
    body, x = graph()
    end = loop(body, x, 3, lambda v: loop(body, v, 2, lambda w: body.add("AddV2", [w, w])))
    body.add("Identity", [end], name="out")
    assert tfg.Interpreter(body.module).run({"x": 1}, ["out"]) == {"out": 64}
    with pytest.raises(tfg.Unsupported, match="more than 50 steps"):
        tfg.Interpreter(body.module, max_steps=50).run({"x": 1}, ["out"])


def test_calls_nest_deeper_than_pythons_stack():
    body, x = graph((2,))
    depth = sys.getrecursionlimit() + 100
    add_function(body.module, "f0", lambda f, a: f.add("Neg", [a]))
    for level in range(depth):
        add_function(body.module, f"f{level + 1}", lambda f, a, level=level: f.add(f"f{level}", [a]))
    out = body.add(f"f{depth}", [x], name="out")
    assert tfg.Interpreter(body.module).run({"x": [1, 2]})["out"].tolist() == [-1, -2]
    assert tfg.ShapeAnalysis(body.module).shape(out.outputs[0]) == (2,)
    with pytest.raises(tfg.Unsupported, match=r"^node 'out' .*: function 'f\d+': .* more than 9 deep$"):
        tfg.Interpreter(body.module, max_depth=9).run({"x": [1, 2]})


def test_a_gradient_comes_from_the_library():
    body, x = graph()
    add_function(body.module, "f", lambda f, a: f.add("Square", [a]))
    add_function(body.module, "g", lambda f, a: f.add("Neg", [a]))
    body.add("SymbolicGradient", [[x]], {"f": "f", "Tout": [F32]}, name="out")
    with pytest.raises(tfg.Unsupported, match="no gradient function for 'f'"):
        tfg.Interpreter(body.module).run({"x": 3})
    tfg.functions_of(body.module)["f"].gradient = "g"
    assert tfg.Interpreter(body.module).run({"x": 3}) == {"out": -3}


def test_values_are_freed_after_their_last_use():
    body, value = graph((4,))
    for _ in range(20):
        value = body.add("Neg", [value])
    seen, alive = [], []

    def watch(node, outputs):
        seen.append(weakref.ref(outputs[0]))
        alive.append(sum(reference() is not None for reference in seen))

    tfg.Interpreter(body.module).attempt(main_entry(body.module), {"x": np.ones(4)}, watch)
    assert max(alive) == 2


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({}, "'x' .* needs a value"),
        ({"x": [1]}, r"takes shape \[\], not \[1\]"),
        ({"x": "a"}, "takes float32"),
    ],
)
def test_bad_inputs(feeds, message):
    with pytest.raises(tfg.TfgError, match=message):
        tfg.Interpreter(graph()[0].module).run(feeds)


def test_the_command_reads_and_writes_arrays(tmp_path):
    np.save(tmp_path / "x.npy", np.array([[2.0, 1.0]]))
    command = ["tfg-run", ROOT / "examples/dense.pbtxt", "--fetches", "logits", "-o", "out.npz", "--input"]
    run(*command, "x=x.npy", cwd=tmp_path)
    assert np.load(tmp_path / "out.npz")["logits"].tolist() == [[-1.0]]
    assert "error: y.npy: No such file" in run(*command, "x=y.npy", cwd=tmp_path, check=False).stderr


def test_importing_the_package_loads_no_kernels():
    run("python", "-c", "import sys, tfg_dialect; assert 'tfg_dialect.semantics.kernels' not in sys.modules")


def test_sizes_from_two_calls_are_not_taken_to_be_equal():
    body, x = graph((None,))
    add_function(body.module, "distinct", lambda f, a: f.add("Identity", [f.add("Unique", [a])]))
    add_function(body.module, "negate", lambda f, a: f.add("Neg", [a]))
    negated = body.add("negate", [x]).outputs[0]
    first, second = (body.add("distinct", [value]).outputs[0] for value in (x, negated))
    analysis = tfg.ShapeAnalysis(body.module)
    assert analysis.same_shape(x, negated)
    assert not analysis.same_shape(first, second)


def test_weights_fold_but_are_not_duplicated():
    body, _ = graph()
    own, shared = (body.constant(np.arange(90000.0).reshape(300, 300), F32) for _ in range(2))
    for name, weights in [("own", own), ("shared", shared), ("again", shared)]:
        body.add("Neg", [body.add("Identity", [weights])], name=name)
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert sorted(node.op_type for node in body.nodes) == ["Const", "Const", "Neg", "Neg", "Placeholder"]


def test_many_small_folds_share_one_limit():
    body, _ = graph()
    for start in range(100):
        body.add("Range", [body.constant(number) for number in (start, 10000, 1)])
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert 400_000 < len(tfg.to_bytes(body.module)) < 600_000


@pytest.mark.parametrize("seed", range(60))
def test_generated_graphs_keep_their_results_and_inferred_shapes(seed):
    module = generated(seed)
    analysis = tfg.ShapeAnalysis(module)

    def watch(node, outputs):
        for value, array in zip(node.outputs, outputs, strict=True):
            if isinstance(array, np.ndarray) and (shape := analysis.info(value).static_shape) is not None:
                assert all(a in (None, b) for a, b in zip(shape, array.shape, strict=True)), node.describe()

    tfg.Interpreter(module).attempt(main_entry(module), {"x": np.ones((3, 2)), "p": seed % 2 == 0}, watch)
    assert not analysis.contradictions
    report = tfg.check_passes(module, "tfg-shape-inference,tfg-constant-folding", tolerance=0)
    assert report.checked == ["out:0"]
    assert not FoldConstants().run(module)


@pytest.mark.parametrize(
    ("op_type", "mean", "deviation", "bound"),
    [("RandomUniform", 0.5, 0.289, 1), ("RandomStandardNormal", 0, 1, 9), ("TruncatedNormal", 0, 0.88, 2)],
)
def test_random_ops_have_their_distributions(op_type, mean, deviation, bound):
    body, _ = graph()
    body.add(op_type, [body.constant([100, 100])], {"dtype": F32}, name="out")
    drawn = tfg.Interpreter(body.module).run({}, ["out"])["out"]
    assert (drawn.mean(), drawn.std()) == pytest.approx((mean, deviation), abs=0.03)
    assert np.abs(drawn).max() < bound


def test_a_loop_value_is_not_taken_for_its_first_constant():
    body, ranges = graph()[0], []

    def step(value):
        ends = [body.constant(number, controls=[body.control_of(value)]) for number in (0.0, 1.0)]
        ranges.append(body.add("Range", [ends[0], value, ends[1]]))
        return body.add("AddV2", [value, value])

    loop(body, body.constant(2.0).outputs[0], 3, step)
    assert tfg.ShapeAnalysis(body.module).info(ranges[0].outputs[0]).static_shape == (None,)


def test_the_check_names_a_pass_that_makes_a_loop_endless():
    class Endless(tfg.BodyPass):
        name = "endless"

        def run_on(self, body, effects):
            body.node("Less").operands = body.node("Less").inputs[::-1]
            body.node("Const_1").set_attr("value", np.int32(-1))

    body, x = graph()
    loop(body, x, 2, lambda value: body.add("Neg", [value]))
    with pytest.raises(tfg.ResultChanged, match=r"^endless changed .* more than \d+ steps"):
        tfg.check_passes(body.module, [Endless()])


def test_weights_fold_even_if_something_waits_for_them():
    body, _ = graph()
    weights = body.constant(np.arange(90000.0), F32, name="weights")
    body.add("NoOp", name="wait", controls=[weights.control])
    body.add("Neg", [weights], name="out")
    tfg.run_passes(body.module, "tfg-constant-folding")
    assert [node.node_name for node in body.nodes if node.op_type == "Const"] == ["out"]
    assert tfg.to_node_def(body.node("wait")).input == ["^weights"]


def test_a_saved_model_runs_on_its_checkpoint(tmp_path):
    np.save(tmp_path / "x.npy", [[4.0, 0.5]])
    shutil.copytree(ROOT / "examples/model", tmp_path / "model")
    command = "tfg-run", "model", "--input", "features=x.npy"
    assert run(*command, cwd=tmp_path).stdout == "score: float32[1, 1] [[3.]]\n"
    (data,) = tmp_path.glob("model/variables/*.data-*")
    data.write_bytes(bytes(data.stat().st_size))
    done = run(*command, cwd=tmp_path, check=False)
    assert done.returncode == 1 and "checksum" in done.stderr and "Traceback" not in done.stderr


def test_a_restore_op_reads_only_the_models_checkpoint():
    body, _ = graph()
    prefix = bytes(ROOT / "examples/model/variables/variables")
    operands = [body.constant(np.array(text, object)) for text in (prefix, [b"w"], [b""])]
    body.add("RestoreV2", operands, {"dtypes": [F32]}, name="out")
    with pytest.raises(tfg.Unsupported, match="only the model's own checkpoint"):
        tfg.Interpreter(body.module).run({}, ["out"])
