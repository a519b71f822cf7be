"""Writes small checkpoints without TensorFlow. `write_checkpoint(prefix, {key: array})` is all most need."""

import struct
from dataclasses import dataclass
from pathlib import Path

import cramjam
import numpy as np

from tfg_dialect.dtypes import DType
from tfg_dialect.model.checkpoint.binary import masked_crc32c
from tfg_dialect.model.checkpoint.slices import slice_key
from tfg_dialect.proto.schemas import message_class

Header = message_class("tensorflow.BundleHeaderProto")
Entry = message_class("tensorflow.BundleEntryProto")


@dataclass
class Partitioned:
    """A value stored as slices, each a (start, length) per dimension. A length of -1 takes all of it."""

    value: np.ndarray
    slices: list


def write_checkpoint(prefix, tensors, *, shards=1, compression=0, edit=lambda messages: None):
    """Returns `prefix`. `edit` may change the index's messages, by key, before they are written."""
    files = [bytearray() for _ in range(shards)]
    messages = {b"": Header(num_shards=shards, version={"producer": 1})}

    def store(key, array):
        shard = (len(messages) - 1) % shards
        data, checksum = _payload(array)
        place = {"shard_id": shard, "offset": len(files[shard]), "size": len(data)}
        messages[key] = _entry(array, crc32c=checksum, **place)
        files[shard] += data

    for name, value in tensors.items():
        if not isinstance(value, Partitioned):
            store(name.encode(), np.asarray(value, object if isinstance(value, bytes) else None))
            continue
        whole = messages[name.encode()] = _entry(value.value)
        for extents in value.slices:
            whole.slices.add(extent=[{} if n < 0 else {"start": at, "length": n} for at, n in extents])
            part = tuple(slice(None) if n < 0 else slice(at, at + n) for at, n in extents)
            store(slice_key(name.encode(), extents), value.value[part])

    edit(messages)
    entries = sorted((key, message.SerializeToString()) for key, message in messages.items())
    blocks = [encode_block(entries[at : at + 8]) for at in range(0, len(entries), 8)]
    if compression:
        blocks = [bytes(cramjam.snappy.compress_raw(block)) for block in blocks]
    last_keys = [entries[at : at + 8][-1][0] for at in range(0, len(entries), 8)]
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)
    Path(f"{prefix}.index").write_bytes(encode_table(zip(last_keys, blocks, strict=True), compression))
    for shard, data in enumerate(files):
        Path(f"{prefix}.data-{shard:05d}-of-{shards:05d}").write_bytes(data)
    return prefix


def encode_block(entries):
    block, previous = b"", b""
    for key, value in entries:
        shared = next(size for size in range(len(key), -1, -1) if previous.startswith(key[:size]))
        block += varints(shared, len(key) - shared, len(value)) + key[shared:] + value
        previous = key
    return block + struct.pack("<II", 0, 1)


def encode_table(blocks, compression=0):
    """A table of (last key, block as stored) pairs. Compression type 1 is Snappy."""
    file = bytearray()

    def append(block, kind):
        handle = varints(len(file), len(block))
        block += bytes([kind])
        file.extend(block + struct.pack("<I", masked_crc32c(block)))
        return handle

    listing = [(key, append(block, compression)) for key, block in blocks]
    footer = append(encode_block([]), 0) + append(encode_block(listing), 0)
    return bytes(file) + footer.ljust(40, b"\0") + struct.pack("<Q", 0xDB4775248B80FB57)


def varints(*numbers):
    data = bytearray()
    for number in numbers:
        while number > 0x7F:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return bytes(data)


def _entry(array, **fields):
    shape = {"dim": [{"size": size} for size in array.shape]}
    return Entry(dtype=int(DType.from_numpy(array.dtype)), shape=shape, **fields)


def _payload(array):
    if DType.from_numpy(array.dtype) is not DType.STRING:
        return array.tobytes(), masked_crc32c(array.tobytes())
    strings = [each.encode() if isinstance(each, str) else bytes(each) for each in array.flat]
    lengths = struct.pack(f"<{len(strings)}I", *map(len, strings))
    rest = struct.pack("<I", masked_crc32c(lengths)) + b"".join(strings)
    return varints(*map(len, strings)) + rest, masked_crc32c(lengths, rest)
