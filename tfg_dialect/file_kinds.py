"""Names the files and folders that people mistake for a graph, and says what to do with each."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tfg_dialect.errors import LOG, TfgError

__all__ = ["refuse_other_content", "refuse_other_file", "refuse_other_folder", "warn_of_pointers"]

_HEAD_BYTES = 512
_POINTER = rb"version https://(git-lfs|hawser)"
_EXPORT = "load it in Keras, call `model.export('folder')`, and open that folder"
_KERAS = f"a Keras model, which holds no graph; {_EXPORT}"
_TENSORFLOW_JS = "a TensorFlow.js model; open the SavedModel that it was converted from"
_CHECKPOINT = "a checkpoint, which holds no graph; open its .meta file, or give it with --checkpoint"
_PYTORCH = "a PyTorch model or a pickle; only TensorFlow's graphs can be opened"

# No graph, as text or binary, starts in one of these ways. The first that fits counts.
_BY_CONTENT = {
    _POINTER: "a Git LFS pointer, not the file itself; run `git lfs pull`",
    rb"\x89HDF\r\n": f"an HDF5 file, in which Keras stores a model or weights but no graph; {_EXPORT}",
    rb"..\0\0TFL3": "a TensorFlow Lite model; open the SavedModel or GraphDef that it was converted from",
    rb"PK\x03\x04.{26}(metadata|config)\.json": _KERAS,
    rb"PK\x03\x04.{26}[^/]*/data\.pkl": _PYTORCH,
    rb"PK\x03\x04.{26}[ -~]*?\.npy": "an .npz file of several arrays; save the one that you need with `numpy.save`",
    rb"PK(\x03\x04|\x05\x06)": "a zip archive; unpack it, and open what it holds",
    rb".{100}[0-7 \0]{24}.{133}ustar": "a tar archive; unpack it with `tar xf`, and open what it holds",
    rb"\x1f\x8b\x08": "a gzip archive; unpack it with `tar xf` or `gunzip`, and open what it holds",
    rb"BZh[1-9]1AY": "a bzip2 archive; unpack it with `tar xf` or `bunzip2`, and open what it holds",
    rb"\xfd7zXZ\0": "an xz archive; unpack it with `tar xf` or `unxz`, and open what it holds",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive; unpack it with `tar xf` or `unzstd`, and open what it holds",
    rb"7z\xbc\xaf\x27\x1c": "a 7z archive; unpack it, and open what it holds",
    rb"Rar!\x1a\x07": "a RAR archive; unpack it, and open what it holds",
    rb"(?i)\s*<(!doctype html|html)": "a web page, not the file that it shows; download the raw file",
}
_BY_NAME = {
    r".*\.(keras|h5|hdf5)|keras_metadata\.pb": _KERAS,
    r".*\.onnx": "an ONNX model; open the SavedModel or GraphDef that it was converted from",
    r".*\.(pt|pth|pkl)": _PYTORCH,
    r"model\.json": _TENSORFLOW_JS,
    r".*\.(index|ckpt|data-\d+-of-\d+)|checkpoint": _CHECKPOINT,
}


def refuse_other_content(content: bytes | memoryview) -> None:
    head = bytes(content[:_HEAD_BYTES])
    for pattern, kind in _BY_CONTENT.items():
        if re.match(pattern, head, re.DOTALL):
            raise TfgError(f"this is {kind}")


def refuse_other_file(path: Path, *, by_name: bool = False) -> None:
    """`by_name` also goes by its name, if the content tells nothing."""
    refuse_other_content(_head(path))
    if by_name and (kind := _kind_by_name(path)):
        raise TfgError(f"this looks like {kind}")


def refuse_other_folder(folder: Path) -> None:
    for file in sorted(folder.glob("*")):
        if kind := _kind_by_name(file):
            raise TfgError(f"the folder has no saved_model.pb, and its '{file.name}' looks like {kind}")


def warn_of_pointers(weights: Iterable[Path]) -> None:
    """A clone often has the graph but not the weights, and some work needs only the graph."""
    if pointer := next((file for file in sorted(weights) if re.match(_POINTER, _head(file))), None):
        LOG.warning("%s: this is %s", pointer, _BY_CONTENT[_POINTER])


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(_HEAD_BYTES)
    return b""


def _kind_by_name(path: Path) -> str | None:
    return next((kind for name, kind in _BY_NAME.items() if re.fullmatch(name, path.name.lower())), None)
