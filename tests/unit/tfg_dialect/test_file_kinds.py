"""What is no graph is named for what it is, with the next step, wherever it is given."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from support.commands import DENSE, run

import tfg_dialect as tfg

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1234\n"
HDF5 = b"\x89HDF\r\n\x1a\n" + bytes(100)


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    return content.getvalue()


def tarred():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("saved_model.pb"))
    return content.getvalue()


KINDS = {
    "model.h5": (HDF5, "HDF5 file.*model.export"),
    "model.keras": (zipped("metadata.json", "config.json"), "Keras model.*model.export"),
    "model.tflite": (b"\x1c\0\0\0TFL3" + bytes(30), "TensorFlow Lite model; open the SavedModel"),
    "model.zip": (zipped("saved_model.pb"), "zip archive; unpack"),
    "model.tar": (tarred(), "tar archive; unpack"),
    "model.tar.gz": (gzip.compress(tarred()), "gzip archive; unpack"),
    "model.tar.bz2": (bz2.compress(tarred()), "bzip2 archive; unpack"),
    "model.tar.xz": (lzma.compress(tarred()), "xz archive; unpack"),
    "pointer.h5": (POINTER, "Git LFS pointer.*git lfs pull"),
    "page.html": (b"\n\n<!DOCTYPE html>\n<html>", "web page.*download the raw file"),
}


@pytest.mark.parametrize(
    "misnamed", [None, "graph.pb", "graph.pbtxt", "graph.mlir", "saved_model.pb", "m.meta"]
)
@pytest.mark.parametrize("name", KINDS)
def test_the_content_tells(name, misnamed, tmp_path):
    content, cause = KINDS[name]
    (path := tmp_path / (misnamed or name)).write_bytes(content)
    with pytest.raises(tfg.TfgError, match=cause):
        tfg.load(path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("model.onnx", "ONNX"), ("model.json", "TensorFlow.js"), ("m.ckpt.index", "with --checkpoint")],
)
def test_the_name_tells_also_in_a_folder(name, cause, tmp_path):
    (tmp_path / name).write_bytes(b"\x08\x01")
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(tfg.TfgError, match=cause):
            tfg.load(path)


@pytest.mark.parametrize(
    "call",
    [
        "tfg-opt -f pb < pointer",
        'tfg-opt "$0" --op-list pointer',
        'tfg-opt "$0" --config pointer',
        'tfg-opt "$0" --checkpoint pointer',
        'tfg-opt "$0" -p tfg-bind{x=@pointer}',
        'tfg-run "$0" --input x=pointer',
        'tfg-diff "$0" pointer',
    ],
)
def test_every_input_is_recognized(call, tmp_path):
    (tmp_path / "pointer").write_bytes(POINTER)
    done = run("sh", "-c", call, DENSE, cwd=tmp_path, check=False)
    assert done.returncode and "git lfs pull" in done.stderr


@pytest.mark.parametrize("part", ["variables.index", "variables.data-00000-of-00001"])
def test_a_pointer_in_place_of_the_variables(part, model, caplog):
    (model / "variables" / part).write_bytes(POINTER)
    tfg.load(model)
    tfg.load(DENSE, checkpoint=model / "variables/variables")
    assert caplog.text.count(f"{part}: this is a Git LFS pointer") == 2


def test_weights_of_keras_are_no_checkpoint(tmp_path):
    (path := tmp_path / "model.weights.h5").write_bytes(HDF5)
    with pytest.raises(tfg.TfgError, match="HDF5"):
        tfg.load(DENSE, checkpoint=path)


@pytest.mark.parametrize(("name", "content"), [("a.pb", b""), ("a.pbtxt", b"\r\n"), ("a.mlir", b"")])
def test_an_empty_file_gets_a_warning(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    done = run("tfg-opt", name, cwd=tmp_path, check=False)
    assert done.stderr.startswith(f"tfg-opt: warning: {name}: the file is empty\n")


def test_empty_standard_input_gets_a_warning():
    assert run("tfg-opt", "-f", "pb", input="").stderr == "tfg-opt: warning: stdin: the file is empty\n"
