"""Whatever is wrong with a checkpoint, the result is a `TfgError` that says where and why."""

import os
import random
from contextlib import suppress

import cramjam
import numpy as np
import pytest
from support.checkpoint_writer import Partitioned, encode_block, encode_table, varints, write_checkpoint

from tfg_dialect.dtypes import DType
from tfg_dialect.errors import TfgError
from tfg_dialect.model.checkpoint import OBJECT_GRAPH_KEY, Checkpoint, table
from tfg_dialect.model.checkpoint.binary import StoredFile
from tfg_dialect.model.checkpoint.slices import SLICE_KEY_PREFIX

DATA = "c.data-00000-of-00001"
TENSORS = {
    "words": np.array([b"ab", b"cde"], object),
    "parts": Partitioned(np.arange(6), [[(0, 2)], [(2, 4)]]),
    "kernel": np.arange(6, dtype=np.float32).reshape(2, 3),
}


@pytest.fixture
def prefix(tmp_path):
    return write_checkpoint(tmp_path / "c", TENSORS)


def read_all(prefix):
    checkpoint = Checkpoint(prefix)
    return {key: checkpoint.read(key).tolist() for key in checkpoint}


def shape(*sizes):
    return {"shape": {"dim": [{"size": size} for size in sizes]}}


@pytest.mark.parametrize(
    ("key", "fields", "message"),
    [
        (b"", {"endianness": 1}, "c.index: big-endian"),
        (b"", {"version": {"min_consumer": 2}}, "c.index: needs a newer reader"),
        (b"kernel", {"dtype": int(DType.VARIANT)}, "c.index: kernel: variant tensors are not supported"),
        (b"kernel", {"dtype": 77}, "kernel: unknown element type 77"),
        (b"kernel", {"shard_id": -1}, "kernel: damaged: it is in shard -1 of 1"),
        (b"kernel", {"offset": -1}, "kernel: .* negative"),
        (b"kernel", {"size": 1 << 50}, f"{DATA}: kernel: truncated"),
        (b"kernel", shape(1 << 40), "kernel: .* bytes, not 24"),
        (b"kernel", shape(0, 1 << 62), "kernel: .* too large"),
        (b"kernel", shape(-1), "kernel: .* not fully known"),
        (b"kernel", shape(*[1] * 65), "kernel: its rank of 65"),
        (b"words", shape(1 << 40), "words: .* strings do not fit"),
        (b"words", {"size": 12}, "words: .* do not add up"),
        (b"parts", shape(1 << 40), "parts: the stored slices hold only 6 of"),
        (b"parts", shape(5), "parts: the slice 2,4 lies outside"),
        (b"parts", {"dtype": int(DType.FLOAT64)}, "parts: .* wrong type or shape"),
        (b"parts", {"slices": [{"extent": [{"length": 3}]}]}, "parts: .* has no entry"),
    ],
)
def test_bad_entry(prefix, key, fields, message):
    def edit(messages):
        for field in fields:
            messages[key].ClearField(field)
        messages[key].MergeFrom(type(messages[key])(**fields))

    with pytest.raises(TfgError, match=message):
        read_all(write_checkpoint(prefix, TENSORS, edit=edit))


@pytest.mark.parametrize(
    ("name", "position", "message"),
    [
        (DATA, 0, "words: damaged: the strings' lengths do not match"),
        (DATA, 7, "words: damaged: the data does not match its checksum"),
        (DATA, 20, "parts: damaged: the data does not match its checksum"),
        (DATA, -1, "kernel: damaged: the data does not match its checksum"),
        ("c.index", 5, "damaged: the block at byte 0 does not match its checksum"),
        ("c.index", -1, "truncated, or not a checkpoint index"),
    ],
)
def test_flipped_bit(prefix, name, position, message):
    data = bytearray(prefix.with_name(name).read_bytes())
    data[position] ^= 1
    prefix.with_name(name).write_bytes(data)
    with pytest.raises(TfgError, match=f"{name}: {message}"):
        read_all(prefix)


@pytest.mark.parametrize("name", ["c.index", DATA])
@pytest.mark.parametrize(
    ("replace", "message"),
    [
        (lambda path: None, "cannot be read"),
        (lambda path: path.touch(), "truncated"),
        (lambda path: os.mkfifo(path), "not a regular file"),
    ],
)
def test_unusable_file(prefix, name, replace, message):
    prefix.with_name(name).unlink()
    replace(prefix.with_name(name))
    with pytest.raises(TfgError, match=f"{name}: .*{message}"):
        read_all(prefix)


@pytest.mark.parametrize(
    ("block", "compression", "message"),
    [
        (varints(1 << 31) + b"abc", 1, "claims to hold 2147483648 bytes"),
        (varints(20) + b"\xff\xff", 1, "cannot be decompressed"),
        (b"", 2, "unknown compression type 2"),
        (encode_block([(b"b", b""), (b"a", b"")]), 0, "out of order"),
        (encode_block([(b"a", b"")]), 0, "no header"),
    ],
)
def test_bad_block(prefix, block, compression, message):
    prefix.with_name("c.index").write_bytes(encode_table([(b"z", block)], compression))
    with pytest.raises(TfgError, match=message):
        Checkpoint(prefix)


def test_shared_key_prefixes_count_towards_the_limit(prefix, monkeypatch):
    write_checkpoint(prefix, {"k" * 10_000 + str(number): 0 for number in range(7)})
    monkeypatch.setattr(table, "MAX_TABLE_BYTES", 50_000)
    with pytest.raises(TfgError, match="more than the limit"):
        Checkpoint(prefix)


def test_slices_that_overlap(prefix):
    with pytest.raises(TfgError, match="x: damaged: the stored slices overlap"):
        read_all(write_checkpoint(prefix, {"x": Partitioned(np.arange(4), [[(0, 2)], [(1, 2)]])}))


def test_slices_that_share_their_bytes(prefix):
    def edit(messages):
        for key, message in messages.items():
            if key.startswith(SLICE_KEY_PREFIX):
                message.offset = 0

    write_checkpoint(prefix, {"x": Partitioned(np.zeros(2), [[(0, 1)], [(1, 1)]])}, edit=edit)
    os.truncate(prefix.with_name(DATA), 8)
    with pytest.raises(TfgError, match="claim more than the 8 bytes"):
        read_all(prefix)


@pytest.mark.parametrize(
    ("key", "spec", "message"),
    [
        ("kernal", "", "kernal: no such tensor .* did you mean 'kernel'"),
        ("kernel", "2 3", "is not a shape and a slice"),
        ("kernel", "3 3 -:-", r"the tensor has \[2, 3\]"),
        ("kernel", "2 3 -", "rank 1 does not fit"),
        ("kernel", "2 3 1,2:-", "lies outside"),
    ],
)
def test_bad_request(prefix, key, spec, message):
    with pytest.raises(TfgError, match=message):
        Checkpoint(prefix).read(key, spec)


def test_wrong_prefix(prefix):
    with pytest.raises(TfgError, match=r"give the checkpoint's prefix, .*c$"):
        Checkpoint(f"{prefix}.index")
    with pytest.raises(TfgError, match="not a folder"):
        Checkpoint(prefix.parent)


@pytest.mark.parametrize("name", ["old", "old-00000-of-00002"])
def test_a_table_that_is_no_v1_checkpoint(tmp_path, name):
    (tmp_path / name).write_bytes(encode_table([]))
    with pytest.raises(TfgError, match=f"{name}: not a V1 checkpoint"):
        Checkpoint(tmp_path / "old")


@pytest.mark.parametrize("value", [1, b"\xff"])
def test_bad_object_graph(prefix, value):
    with pytest.raises(TfgError, match=f"{OBJECT_GRAPH_KEY}: damaged"):
        Checkpoint(write_checkpoint(prefix, {OBJECT_GRAPH_KEY: value})).object_graph()


def mutated(data, chance):
    at = chance.randrange(len(data))
    byte = bytes([chance.randrange(256)])
    overwritten = data[:at] + byte + data[at + 1 :]
    return chance.choice([overwritten] * 4 + [data[:at], data[:at] + b"\xff" * 9 + byte + data[at:]])


@pytest.mark.parametrize("name", ["c.index", DATA])
def test_mutated_files_never_give_wrong_values(prefix, name):
    chance, expected, sound = random.Random(0), read_all(prefix), prefix.with_name(name).read_bytes()
    for _ in range(500):
        prefix.with_name(name).unlink()
        prefix.with_name(name).write_bytes(mutated(sound, chance))
        with suppress(TfgError):
            assert read_all(prefix) == expected


@pytest.mark.parametrize("compression", [0, 1])
def test_mutated_blocks_with_good_checksums_raise_nothing_else(prefix, compression):
    chance, index, refused = random.Random(1), prefix.with_name("c.index"), 0
    block = encode_block(table.Table(StoredFile(index)).read().items())
    block = bytes(cramjam.snappy.compress_raw(block)) if compression else block
    for _ in range(1000):
        index.unlink()
        index.write_bytes(encode_table([(b"z", mutated(block, chance))], compression))
        try:
            read_all(prefix)
        except TfgError as error:
            assert str(error).startswith(str(prefix))
            refused += 1
    assert 500 < refused < 1000
