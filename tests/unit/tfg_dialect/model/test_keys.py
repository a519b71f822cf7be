"""Signatures: their keys as names, several of them at once, and an object's functions in their place."""

import numpy as np
import pytest
from support.commands import run
from support.example_model import saved_model
from support.stored_models import MODELS, X, answer, assert_frozen, assert_gives, results, rewritten

import tfg_dialect as tfg

MODEL = MODELS / "signatures"
BOTH = ["--signature", "serving_default", "--signature", "embed"]


@pytest.mark.parametrize(
    ("fetch", "signature"), [("scores", "serving_default"), ("best", "serving_default"), ("vector", "embed")]
)
def test_keys_serve_as_feeds_and_fetches(fetch, signature):
    """Every signature has an input `x`. The one that the fetch needs is meant."""
    module = rewritten(MODEL, "tfg-freeze,tfg-optimize", feeds=["x=2x2"], fetches=[fetch])
    (placeholder,) = (node for node in tfg.graph_of(module).nodes if node.op_type == "Placeholder")
    assert (placeholder.node_name, placeholder.attr("shape")) == (f"{signature}_x", (2, 2))
    np.testing.assert_allclose(
        results(module)[fetch], answer("signatures", f"{signature}/{fetch}"), rtol=1e-5
    )


def test_a_chosen_signature_decides_what_a_key_means():
    module = tfg.load(MODEL, signature="embed")
    np.testing.assert_array_equal(results(module, fetches=["scores"])["scores"], -X)


def test_the_interpreter_takes_keys():
    found = results(tfg.load(MODEL), fetches=["vector", "best"])
    np.testing.assert_allclose(found["vector"], answer("signatures", "embed/vector"), rtol=1e-5)
    np.testing.assert_array_equal(found["best"], answer("signatures", "serving_default/best"))


def test_a_key_outlasts_fetches_by_name():
    (normalize,) = (e for e in tfg.interface_of(tfg.load(MODEL)).entries if e.name == "normalize")
    module = tfg.load(MODEL, fetches=[str(normalize.fetches[0].tensor)])
    tfg.run_passes(module, "tfg-bind{training=false}")
    assert tfg.check_passes(module, "tfg-freeze", {"x": X}).checked
    assert_gives(module, answer("signatures", "normalize/normal"))


def test_pass_options_take_keys():
    module = rewritten(MODEL, "tfg-constant-folding{feeds=x fetches=vector}")
    tfg.run_passes(module, "tfg-lift-graph-to-func{feeds=x fetches=vector}")
    assert "embed_x" in tfg.to_text(module).split("tfg.func @_mlir_lifted_graph")[1].split("\n")[0]


def test_binding_a_key_reaches_every_signature():
    module = rewritten(MODEL, 'tfg-bind{x="[[1,2]]"}')
    feeds = [port.key for entry in tfg.interface_of(module).entries for port in entry.feeds if port.key]
    assert feeds == ["training"]


def test_the_commands_take_keys(tmp_path):
    np.save(tmp_path / "x.npy", X)
    run("tfg-run", MODEL, "--fetches", "vector", "--input", f"x={tmp_path}/x.npy", "-o", tmp_path / "y.npz")
    np.testing.assert_allclose(
        np.load(tmp_path / "y.npz")["vector"], answer("signatures", "embed/vector"), 1e-5
    )
    done = run(
        "tfg-reduce", MODEL, "--feeds", "x", "--fetches", "best", "--", "sh", "-c", "! grep -q ArgMax $0"
    )
    assert "ArgMax" in done.stdout


def test_the_key_of_a_sparse_tensor_stands_for_its_parts():
    module = tfg.load(MODELS / "composite", signature="sparse", fetches=["y"])
    (user,) = (entry for entry in tfg.interface_of(module).entries if entry.role == tfg.Role.USER)
    assert len(user.fetches) == 3
    with pytest.raises(tfg.TfgError, match="several signatures have this key"):
        tfg.load(MODELS / "composite", fetches=["y"])


@pytest.mark.parametrize(
    ("name", "wrong", "hint"),
    [
        ("signatures", "vectr", "did you mean 'vector'"),
        ("signatures", "qqq", "likely inputs: x, training; likely outputs: scores, vector, normal, best"),
        ("trained/model.meta", "qqq", "likely inputs: x, labels; likely outputs: y, loss"),
    ],
)
def test_a_wrong_name_gets_a_hint(name, wrong, hint):
    with pytest.raises(tfg.TfgError, match=hint):
        tfg.load(MODELS / name, fetches=[wrong])


def test_a_graph_def_comes_with_the_names_for_its_keys(tmp_path):
    command = ["tfg-opt", MODEL, "--signature", "embed", "-p"]
    said = run(*command, "tfg-freeze", "-o", tmp_path / "g.pb").stderr
    assert "feed x as embed_x:0" in said
    name = said.split("vector as ")[1].split()[0]
    found = results(tfg.load(tmp_path / "g.pb"), {"embed_x": X}, [name])[name]
    np.testing.assert_allclose(found, answer("signatures", "embed/vector"), rtol=1e-5)
    assert run(*command, "tfg-freeze", "-o", f"{tmp_path}/folder/").stderr == ""
    assert run(*command, "tfg-freeze{signature-names=true}", "-o", tmp_path / "g.pb").stderr == ""


@pytest.mark.parametrize(
    "passes", ["tfg-optimize", "tfg-freeze", "tfg-freeze{signature-names=true},tfg-optimize"]
)
def test_several_signatures_at_once(passes, tmp_path):
    run("tfg-opt", MODEL, *BOTH, "-o", tmp_path / "chosen.mlir")
    run("tfg-opt", tmp_path / "chosen.mlir", "-p", passes, "--check", "-o", f"{tmp_path}/new/")
    signatures = saved_model(tmp_path / "new").meta_graphs[0].signature_def
    assert {name for name in signatures if not name.startswith("__")} == {"serving_default", "embed"}
    np.save(tmp_path / "x.npy", X)
    run("tfg-run", tmp_path / "new", *BOTH, "--input", f"x={tmp_path}/x.npy", "-o", tmp_path / "y.npz")
    found = np.load(tmp_path / "y.npz")
    assert len(found) == 4
    for key in found:
        np.testing.assert_allclose(found[key], answer("signatures", key), rtol=1e-5)


def test_signatures_that_freezing_leaves_out_are_named():
    said = run("tfg-opt", MODEL, "-p", "tfg-freeze").stderr
    assert "repeat --signature to keep others too: embed, normalize" in said


@pytest.mark.parametrize("command", [["tfg-opt", "-p", "tfg-freeze"], ["tfg-run"]])
def test_a_model_without_a_signature_lists_its_functions(command):
    said = run(*command, MODELS / "functions_only", check=False).stderr
    assert "--signature: project, scale.trace_0, scale.trace_1, head.look_up" in said


@pytest.mark.parametrize("key", np.load(MODELS / "functions_only.npz"))
def test_a_function_serves_as_a_signature(key, tmp_path):
    module = rewritten("functions_only", "tfg-freeze,tfg-optimize", signature=key.split("/")[0])
    assert_frozen(module)
    tfg.save(module, f"{tmp_path}/new/")
    found = results(tfg.load(tmp_path / "new"))[key.split("/")[1]]
    np.testing.assert_allclose(found, answer("functions_only", key), rtol=1e-5)


def test_a_key_may_hold_a_colon(model):
    saved = saved_model(model)
    outputs = saved.meta_graphs[0].signature_def["serving_default"].outputs
    outputs["a:b"].CopyFrom(outputs["score"])
    (entry,) = tfg.interface_of(tfg.from_proto(saved, fetches=["a:b"])).entries
    assert [port.tensor.node for port in entry.fetches] == ["y"]
