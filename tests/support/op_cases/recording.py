"""Asks TensorFlow for the answers to the cases in `topics/`, and keeps them in `answers/`.

A line of an answer file has a digest of its case, the case's ops, and the answer as JSON. A case that changes
gets another digest, so an answer cannot go stale unnoticed.
"""

import base64
import hashlib
import importlib
import json
import pickle
import shutil
import subprocess
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from support.commands import EXAMPLES
from support.op_cases.steps import Differentiated, collect, variables_as_arguments

from tfg_dialect.dtypes import DType

FOLDER = Path(__file__).parent
TOPICS = sorted(file.stem for file in (FOLDER / "topics").glob("*.py"))
TOLERANCES = {"float16": 1e-2, "bfloat16": 6e-2, "float32": 2e-5, "complex64": 2e-5, "float64": 1e-11}
TOLERANCES |= {"float8_e4m3fn": 0.0, "float8_e5m2": 0.0}


@cache
def cases_of(topic):
    """The cases by their digests."""
    cases = collect(importlib.import_module(f"support.op_cases.topics.{topic}").cases)
    return {digest_of(steps): steps for steps in cases}


def flat_inputs(inputs):
    return [x for operand in inputs for x in (operand if isinstance(operand, list) else [operand])]


def is_scratch(op, attrs, index):
    """Outputs whose content TensorFlow leaves undefined."""
    if op.startswith("FusedBatchNorm"):
        return index >= (5 if attrs.get("is_training", True) else 3)
    if op in ("Svd", "SelfAdjointEigV2", "Eig"):
        return index > 0 and not attrs.get("compute_uv" if op == "Svd" else "compute_v", True)
    return op in ("TensorArrayV3", "TemporaryVariable", "EncodePng")


def mapped(value, convert):
    """Converts the leaves of nested lists, tuples and dictionaries."""
    if isinstance(value, dict):
        return {key: mapped(item, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(mapped(item, convert) for item in value)
    return convert(value)


def _bytes_of(array):
    return json.dumps([*map(bytes.hex, array.flat)]).encode() if array.dtype == object else array.tobytes()


def digest_of(steps):
    def plain(x):
        if isinstance(x, np.ndarray):
            return DType.from_numpy(x.dtype).name, x.shape, zlib.crc32(_bytes_of(x))
        return x.name if isinstance(x, DType) else x

    text = json.dumps([isinstance(steps, Differentiated), mapped(steps, plain)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _encode(x):
    """An array becomes `type 2x3 data`, with the data deflated and in base 85."""
    if not isinstance(x, np.ndarray):
        return x
    data = base64.b85encode(zlib.compress(_bytes_of(x), 9, wbits=-15)).decode()
    return f"{DType.from_numpy(x.dtype)} {'x'.join(map(str, x.shape))} {data}"


def _decode(text):
    if not isinstance(text, str):
        return text
    name, sizes, data = text.split(" ")
    raw, dtype = zlib.decompress(base64.b85decode(data), -15), DType[name.upper()]
    if dtype is DType.STRING:
        flat = np.array([*map(bytes.fromhex, json.loads(raw))], object)
    else:
        flat = np.frombuffer(raw, dtype.numpy)
    return flat.reshape([int(size) for size in sizes.split("x") if size])


def answer_from(text):
    """It has `is_built` and `shapes`, `outputs` unless TensorFlow fails, and `gradients` if they were asked for."""
    return {"is_built": True, "shapes": None, **mapped(json.loads(text), _decode)}


def text_of(steps, answer):
    kept = {key: value for key, value in answer.items() if value is not None and value is not True}
    for (op, _, attrs), outputs in zip(steps, kept.get("outputs", ()), strict=False):
        for index, output in enumerate(outputs):
            if output is not None and is_scratch(op, attrs, index):
                outputs[index] = np.full_like(output, b"" if output.dtype == object else 0)
    return json.dumps(mapped(kept, _encode), separators=(",", ":"), sort_keys=True)


@cache
def recorded(topic):
    """The texts of the answers, by the digests of their cases."""
    file = FOLDER / "answers" / f"{topic}.txt"
    rows = [line.split("\t") for line in file.read_text().splitlines()] if file.exists() else []
    return {digest: text for digest, _, text in rows}


def write(topic, texts):
    lines = [
        f"{digest}\t{' '.join(op for op, _, _ in steps)}\t{texts[digest]}\n"
        for digest, steps in cases_of(topic).items()
    ]
    (FOLDER / "answers" / f"{topic}.txt").write_text("".join(lines))


def ask_tensorflow(python, cases):
    """The texts of the answers to cases, by the same keys. `python` is one that has TensorFlow."""
    questions = [
        (steps, variables_as_arguments(steps) if isinstance(steps, Differentiated) else None)
        for steps in cases.values()
    ]
    plain = mapped(questions, lambda x: int(x) if isinstance(x, DType) else x)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(EXAMPLES / "model", folder / "model")
        (folder / "cases").write_bytes(pickle.dumps(plain))
        command = [python, FOLDER / "in_tensorflow.py", "cases", "answers"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
        if done.returncode:
            raise RuntimeError(f"TensorFlow failed:\n{done.stdout[-100:]}\n{done.stderr[-2000:]}")
        answers = pickle.loads((folder / "answers").read_bytes())
    return {key: text_of(steps, answer) for (key, steps), answer in zip(cases.items(), answers, strict=True)}
