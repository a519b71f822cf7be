"""Our checkpoint reader against TensorFlow's, on fresh checkpoints and on those of the corpus."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from support.checkpoint_writer import Partitioned, write_checkpoint

from tfg_dialect.errors import TfgError
from tfg_dialect.model.checkpoint import Checkpoint

CORPUS = os.environ.get("TFG_CORPUS")
CORPUS_PREFIXES = (
    sorted(str(path.with_suffix("")) for path in Path(CORPUS).rglob("*.index")) if CORPUS else []
)


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    # TensorFlow no longer compresses an index, but it reads one. This checks the tests' writer too.
    tensors = {f"key{number}": np.arange(number) for number in range(30)}
    tensors |= {"text": b"abc", "parts": Partitioned(np.arange(100), [[(0, 70)], [(70, 30)]])}
    compressed = write_checkpoint(folder / "compressed", tensors, shards=2, compression=1)
    reference.python(Path(__file__).with_name("record_checkpoints.py"), folder, compressed, *CORPUS_PREFIXES)
    return folder


@pytest.fixture(scope="module")
def record(folder):
    return pickle.loads((folder / "record.pickle").read_bytes())


def describe(checkpoint, key, spec=""):
    array = checkpoint.read(key, spec)
    return (
        checkpoint.info(key).dtype,
        array.shape,
        array.tolist() if array.dtype == object else array.tobytes(),
    )


def assert_same_tensors(prefix, record):
    checkpoint = Checkpoint(prefix)
    assert {key: describe(checkpoint, key) for key in checkpoint} == record["tensors"][str(prefix)]


@pytest.mark.parametrize("name", ["dtypes", "strings", "many_keys", "sliced_shards", "objects", "compressed"])
def test_fresh_checkpoint(folder, record, name):
    assert_same_tensors(folder / name, record)


@pytest.mark.parametrize("prefix", CORPUS_PREFIXES)
def test_corpus_checkpoint(record, prefix):
    assert_same_tensors(prefix, record)


def test_slices_as_restore_gives_them(folder, record):
    checkpoint = Checkpoint(folder / "sliced_shards")
    assert {spec: describe(checkpoint, "grid", spec) for spec in record["slices"]} == record["slices"]


def test_sliced_strings(folder):
    assert Checkpoint(folder / "sliced_strings").read("text").tolist() == [b"a", b"bc", b"def"]


def test_object_graph_leads_to_the_value(folder):
    checkpoint = Checkpoint(folder / "objects")
    nodes = checkpoint.object_graph().nodes
    (weights,) = (nodes[child.node_id] for child in nodes[0].children if child.local_name == "weights")
    assert checkpoint.read(weights.attributes[0].checkpoint_key).tolist() == [1, 2]


def test_the_first_format(folder):
    assert Checkpoint(folder / "v1").read("x") == 1


def test_variants_are_refused(folder):
    with pytest.raises(TfgError, match="x: variant tensors"):
        Checkpoint(folder / "variant").read("x")
