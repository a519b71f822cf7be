"""Files that a release wrote open, come back unchanged, and compute what they did."""

import json

import numpy as np
import pytest
from support.example_model import contents, saved_model
from support.releases import RELEASES, RELEASES_FOLDER

import tfg_dialect as tfg
from tfg_dialect.proto.schemas import GraphDef

RUNS = {
    release / name: run
    for release in RELEASES
    for name, run in json.loads((release / "files.json").read_text()).items()
}


def for_each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.name}")


def text_of(path):
    return path.read_text().replace("@FOLDER@", str(path.parent))


def opened(path):
    return tfg.parse(text_of(path)) if path.suffix == ".mlir" else tfg.load(path)


def exported_by_the_release(path):
    return GraphDef.FromString((path.parent / "exported" / f"{path.stem}.pb").read_bytes())


@for_each([path for path in RUNS if path.suffix == ".mlir"])
def test_text_comes_back(path):
    assert tfg.to_text(opened(path), generic="generic_form" in path.name) == text_of(path)


@for_each(list(RUNS))
def test_it_exports_the_same_graph(path):
    assert GraphDef.FromString(tfg.to_bytes(opened(path), "pb")) == exported_by_the_release(path)


@for_each([release / name for release in RELEASES for name in ("saved_model", "model.mlir")])
def test_the_model_comes_back_with_its_variables(path, tmp_path):
    original, copy = path.parent / "saved_model", tmp_path / "copy"
    tfg.save(opened(path), f"{copy}/")
    expected = saved_model(original)
    expected.meta_graphs[0].graph_def.CopyFrom(exported_by_the_release(path))
    assert saved_model(copy) == expected
    assert contents(copy / "variables") == contents(original / "variables") != {}


@pytest.mark.parametrize("passes", ["", "tfg-optimize"])
@for_each([path for path, run in RUNS.items() if run["inputs"]])
def test_it_computes_the_same(path, passes):
    tfg.run_passes(module := opened(path), passes)
    interpreter = tfg.Interpreter(module)
    assert not interpreter.restore()
    outputs, expected = interpreter.run(RUNS[path]["inputs"]), RUNS[path]["outputs"]
    assert outputs.keys() == expected.keys() != set()
    for name, values in expected.items():
        np.testing.assert_allclose(
            outputs[name], np.array(values, outputs[name].dtype), rtol=1e-5, strict=True
        )


def test_nodes_that_only_the_first_verifier_accepted_get_a_warning_and_stay(caplog):
    path = RELEASES_FOLDER / "684a7bb/invalid_nodes.mlir"
    module = opened(path)
    for name in ("mixed_types", "integer_root", "no_strides", "misspelt"):
        assert f"node '{name}'" in caplog.text
    tfg.run_passes(module, "tfg-optimize")
    assert GraphDef.FromString(tfg.to_bytes(module, "pb")) == exported_by_the_release(path)
