"""The check's inputs show subtle mistakes, and are ones that the graph accepts."""

import numpy as np
import pytest
from support.commands import run
from support.planted import rewriting
from support.sketch import Sketch
from support.wrong_rules import WRONG_RULES

import tfg_dialect as tfg
from tfg_dialect.rules import op, var, x

F32, I32, STRING = tfg.DType.FLOAT32, tfg.DType.INT32, tfg.DType.STRING
DROP_ABS = rewriting(op.Abs(x), lambda x: x)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", WRONG_RULES)
def test_the_strict_check_names_a_subtly_wrong_rule(name, seed):
    wrong = WRONG_RULES[name]
    with pytest.raises(tfg.ResultChanged, match=f"(?s)inputs: .*suspect: {name}"):
        tfg.check_passes(wrong.module(), [wrong.as_pass()], strict=True, seed=seed)


@pytest.mark.parametrize(
    "name", ["integers_are_positive", "relu6_is_relu", "transposing_keeps_the_shape", "doubles_fit_a_float"]
)
def test_signs_scales_and_sizes_vary_without_strict(name):
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(WRONG_RULES[name].module(), [WRONG_RULES[name].as_pass()])


def test_nan_is_left_to_strict():
    wrong = WRONG_RULES["self_difference_is_zero"]
    assert tfg.check_passes(wrong.module(), [wrong.as_pass()]).checked == ["out:0"]


@pytest.mark.parametrize("name", WRONG_RULES)
def test_the_optimizer_passes_on_the_same_graphs(name):
    assert tfg.check_passes(WRONG_RULES[name].module(), "tfg-optimize", strict=True).checked == ["out:0"]


def halved_and_doubled(g):
    """Like a U-Net, it needs sizes that 8 divides."""
    image = g.input("image", (None, None, None, 1))
    return g.AddV2(image, g.DepthToSpace(g.SpaceToDepth(image, block_size=8), block_size=8))


def dense_layer(g):
    return g.MatMul(g.input("x", (None, None)), g.body.constant(np.ones((37, 2)), F32))


def convolution_of_unknown_rank(g):
    weights = g.body.constant(np.ones((3, 3, 5, 2)), F32)
    return g.Conv2D(g.input("x", None), weights, strides=[1] * 4, padding="VALID")


def flat_image(g):
    return g.Reshape(g.input("x", (None, None)), g.body.constant([-1, 13, 13]))


def embedding(g):
    return g.Gather(g.body.constant([-1.0]), g.input("ids", (None,), I32))


def sparse_tensor(g):
    indices, shape = (
        g.input(name, sizes, tfg.DType.INT64) for name, sizes in [("i", (None, 2)), ("s", (2,))]
    )
    return g.SparseToDense(indices, shape, g.input("values", (None,)), g.body.constant(0.0))


def numerals(g):
    return g.StringToNumber(g.input("text", (None,), STRING))


def encoded_image(g):
    return g.Sub(g.Cast(g.DecodePng(g.input("file", (), STRING)), DstT=F32), g.body.constant(128.0))


def encoded_sound(g):
    return g.DecodeWav(g.input("file", (), STRING))


def examples(g):
    none, keys = (
        g.body.constant(np.array([], object), STRING),
        g.body.constant(np.array([b"a", b"b"], object)),
    )
    required = [g.body.constant(np.zeros(0, dtype)) for dtype in (np.float32, np.int64)]
    attrs = {"num_sparse": 0, "sparse_types": [], "ragged_value_types": [], "ragged_split_types": []}
    texts = g.input("examples", (None,), STRING)
    return g.ParseExampleV2(texts, none, none, keys, none, required, dense_shapes=[(3,), ()], **attrs)


CHOOSY = [halved_and_doubled, dense_layer, convolution_of_unknown_rank, flat_image, embedding, numerals]
CHOOSY += [encoded_image, encoded_sound, examples, sparse_tensor]


def choosy(build):
    g = Sketch()
    g.Abs(g.Neg(build(g)) if build is numerals else build(g), name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    return g


@pytest.mark.parametrize("build", CHOOSY)
def test_inputs_are_found_that_the_graph_accepts(build):
    with pytest.raises(tfg.ResultChanged, match=r"changed 'out:0': .* elements differ"):
        tfg.check_passes(choosy(build).module, [DROP_ABS])


def test_the_run_command_finds_them_too(tmp_path):
    path = choosy(halved_and_doubled).saved(tmp_path / "unet.mlir")
    assert run("tfg-run", path, "--random-inputs").stdout.startswith("out: float32[")


def test_the_inputs_of_a_difference_are_saved_for_the_run_command(tmp_path):
    g = Sketch()
    g.Relu6(g.input("x", (None,)), name="out")
    plugin = tmp_path / "wrong.py"
    plugin.write_text(
        "from tfg_dialect.rules import RulePass, op, rule, x\n"
        "class Wrong(RulePass):\n"
        "    name = 'wrong'\n"
        "    rules = (rule(op.Relu6(x))(lambda x: op.Relu(x)),)\n"
    )
    words = ["tfg-opt", g.saved(tmp_path / "in.pb"), "--load", plugin, "-p", "wrong"]
    done = run(*words, "--check", "--save-inputs", "bad.npz", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "inputs: large numbers (x:0 of shape [" in done.stderr
    run(*words, "-o", "wrong.pb", cwd=tmp_path)
    before, after = (
        run("tfg-run", f, "--input", "bad.npz", cwd=tmp_path).stdout for f in ("in.pb", "wrong.pb")
    )
    assert before != after


def test_strict_fails_and_writes_nothing_if_a_result_goes_unchecked(tmp_path):
    g = Sketch()
    g.Neg(g.input("x"), name="fine")
    g.Reshape(g.input("y"), g.body.constant([2]), name="broken")
    words = ["tfg-opt", g.saved(tmp_path / "in.pb"), "-p", "tfg-cse", "--check", "-o", tmp_path / "out.pb"]
    done = run(*words, "--strict", check=False)
    assert (done.returncode, (tmp_path / "out.pb").exists()) == (1, False)
    for last_line in done.stderr.splitlines()[-1], run(*words).stderr.splitlines()[-1]:
        assert "1 result (fine:0) is unchanged on" in last_line
        assert last_line.endswith("; broken:0 went unchecked")


def test_a_result_that_is_too_large_to_keep_is_computed_again():
    g = Sketch()
    g.Abs(g.Tile(g.input("x", (8,)), g.body.constant([2**19 + 1])), name="out")
    assert tfg.check_passes(g.module, "tfg-shape-inference").checked == ["out:0"]
    with pytest.raises(tfg.ResultChanged, match=r"by up to \d"):
        tfg.check_passes(g.module, [DROP_ABS])


def test_strict_goes_beyond_the_bounds_in_the_graph():
    g = Sketch()
    g.StridedSlice(g.input("x", (None,)), *(g.body.constant([n]) for n in (0, 512, 1)))
    drop_slice = rewriting(op.StridedSlice(x, var("a"), var("b"), var("c")), lambda x: x)
    with pytest.raises(tfg.ResultChanged, match=r"shape \[513\]"):
        tfg.check_passes(g.module, [drop_slice], strict=True)


def test_the_last_row_of_a_table_is_looked_up():
    g = Sketch()
    g.Abs(g.Gather(g.body.constant([*[1.0] * 499, -1.0]), g.input("ids", (None, None), I32)))
    with pytest.raises(tfg.ResultChanged):
        tfg.check_passes(g.module, [DROP_ABS])


def test_an_asset_is_read_through_a_placeholder_and_no_other_file_is(tmp_path):
    g = Sketch()
    g.ReadFile(g.input("path", (), STRING), name="out")
    (words := tmp_path / "words.txt").write_text("film")
    graph = g.saved(tmp_path / "in.pb")
    assert "film" in run("tfg-run", graph, "--asset", f"path={words}").stdout
    assert "unchanged" in run("tfg-opt", graph, "--check", "--strict", "--asset", f"path={words}").stderr
    np.save(tmp_path / "path.npy", str(words))
    assert (
        "is not an asset" in run("tfg-run", graph, "--input", f"path={tmp_path}/path.npy", check=False).stderr
    )
    assert "no such file" in run("tfg-run", graph, "--asset", tmp_path / "absent", check=False).stderr


def test_the_file_of_the_inputs_is_not_overwritten(tmp_path):
    g = Sketch()
    g.Neg(g.input("x", ()))
    np.savez(inputs := tmp_path / "in.npz", x=1.0)
    graph, before = g.saved(tmp_path / "in.pb"), inputs.read_bytes()
    for words in ["tfg-run", graph, "-o", inputs], ["tfg-opt", graph, "--check", "--save-inputs", inputs]:
        assert "it is an input" in run(*words, "--input", inputs, check=False).stderr
    assert inputs.read_bytes() == before
