"""tfg-run's inputs, outputs and messages."""

import shutil

import numpy as np
import pytest
from support.commands import ROOT, run


@pytest.mark.parametrize(("old", "new"), [(b"(1, 2)", b"(1, 2 "), (b"<f8", b"<,8")])
def test_an_array_with_a_damaged_header(old, new, tmp_path):
    np.save(path := tmp_path / "x.npy", np.ones((1, 2)))
    path.write_bytes(path.read_bytes().replace(old, new))
    done = run("tfg-run", ROOT / "examples/dense.pbtxt", "--input", f"x={path}", check=False)
    assert done.stderr == f"tfg-run: error: {path}: it is not a .npy or .npz file of numbers or strings\n"


def test_the_command_reads_and_writes_arrays(tmp_path):
    np.save(tmp_path / "x.npy", np.array([[2.0, 1.0]]))
    command = ["tfg-run", ROOT / "examples/dense.pbtxt", "--fetches", "logits", "-o", "out.npz", "--input"]
    run(*command, "x=x.npy", cwd=tmp_path)
    assert np.load(tmp_path / "out.npz")["logits"].tolist() == [[-1.0]]
    assert "error: y.npy: No such file" in run(*command, "x=y.npy", cwd=tmp_path, check=False).stderr


def test_a_saved_model_runs_on_its_checkpoint(tmp_path):
    np.save(tmp_path / "x.npy", [[4.0, 0.5]])
    shutil.copytree(ROOT / "examples/model", tmp_path / "model")
    command = "tfg-run", "model", "--input", "features=x.npy"
    assert run(*command, cwd=tmp_path).stdout == "score: float32[1, 1] [[3.]]\n"
    (data,) = tmp_path.glob("model/variables/*.data-*")
    data.write_bytes(bytes(data.stat().st_size))
    done = run(*command, cwd=tmp_path, check=False)
    assert done.returncode == 1 and "checksum" in done.stderr and "Traceback" not in done.stderr
