"""Sound checkpoints give back what was written."""

import tracemalloc

import numpy as np
import pytest
from support.checkpoint_writer import Partitioned, write_checkpoint
from support.dtypes import NUMERIC

from tfg_dialect.dtypes import DType
from tfg_dialect.model.checkpoint import OBJECT_GRAPH_KEY, Checkpoint, TensorInfo
from tfg_dialect.proto.schemas import message_class

GRID = np.arange(800, dtype=np.int32).reshape(200, 4)
THREE_PARTS = [[(0, 70), (0, -1)], [(70, 130), (0, 1)], [(70, 130), (1, 3)]]


@pytest.fixture
def saved(tmp_path):
    return lambda tensors, **options: Checkpoint(write_checkpoint(tmp_path / "c", tensors, **options))


@pytest.mark.parametrize("dtype", [each for each in NUMERIC if not each.is_quantized], ids=str)
@pytest.mark.parametrize("shape", [(), (2, 3), (0, 3)])
def test_numbers(saved, dtype, shape):
    value = np.random.default_rng(0).integers(1, 5, shape).astype(dtype.numpy)
    checkpoint = saved({"misaligns": np.int8(1), "x": value})
    read = checkpoint.read("x")
    assert checkpoint.info("x") == TensorInfo(dtype, shape, value.nbytes)
    assert isinstance(read, np.ndarray)
    assert (read.dtype, read.shape, read.tobytes()) == (value.dtype, shape, value.tobytes())


@pytest.mark.parametrize("strings", [b"one\0", [], [[b"", b"\xff\0"], [b"x" * 300, b"y"]]])
def test_strings(saved, strings):
    read = saved({"s": np.array(strings, object)}).read("s")
    assert (read.dtype, read.tolist(), read.flags.writeable) == (object, strings, False)


def test_numbers_are_held_once_and_do_not_depend_on_the_file(saved, tmp_path):
    checkpoint = saved({"x": np.ones(1 << 20)})
    tracemalloc.start()
    read = checkpoint.read("x")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    (tmp_path / "c.data-00000-of-00001").write_bytes(bytes(read.nbytes))
    assert peak < read.nbytes * 1.05
    assert not read.flags.writeable
    assert read.sum() == 1 << 20


@pytest.mark.parametrize("compression", [0, 1])
def test_many_keys_in_shards(saved, compression):
    tensors = {f"layer_{number}/kérnel": number for number in range(100)}
    checkpoint = saved(tensors, shards=3, compression=compression)
    assert list(checkpoint.keys()) == sorted(tensors)
    assert {key: checkpoint.read(key).item() for key in checkpoint} == tensors


@pytest.mark.parametrize("stored", [GRID, Partitioned(GRID, THREE_PARTS)], ids=["whole", "partitioned"])
@pytest.mark.parametrize(
    ("spec", "part"),
    [
        ("", np.s_[:]),
        ("200 4 3,5:-", np.s_[3:8]),
        ("200 4 60,20:0,2", np.s_[60:80, :2]),
        ("200 4 5,0:-", np.s_[:0]),
    ],
)
def test_slices(saved, stored, spec, part):
    checkpoint = saved({"x": stored}, shards=2)
    assert list(checkpoint) == ["x"]
    assert checkpoint.info("x") == TensorInfo(DType.INT32, GRID.shape, GRID.nbytes)
    np.testing.assert_array_equal(checkpoint.read("x", spec), GRID[part], strict=True)


def test_only_the_shards_needed_are_opened(saved, tmp_path):
    checkpoint = saved({"a": 1, "b": np.float32(2)}, shards=2)
    (tmp_path / "c.data-00001-of-00002").unlink()
    assert checkpoint.read("a") == 1
    assert checkpoint.info("b").byte_size == 4


def test_object_graph(saved):
    graph = message_class("tensorflow.TrackableObjectGraph")(nodes=[{"children": [{"local_name": "v"}]}])
    assert saved({"x": 1}).object_graph() is None
    assert saved({OBJECT_GRAPH_KEY: graph.SerializeToString()}).object_graph() == graph
