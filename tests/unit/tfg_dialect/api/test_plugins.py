"""Plugins are found, loaded and reported when they are broken."""

import re

import numpy as np
import pytest
from support.commands import DENSE, EXAMPLES, run
from support.plugins import WRONG
from support.programs import F32, define

import tfg_dialect as tfg


def test_an_installed_plugin_is_found_and_a_broken_one_is_not_fatal(tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tfg_dialect.plugins]\na = absent\nb = fuse_swish\n")
    env = {"PYTHONPATH": f"{tmp_path}:{EXAMPLES}"}
    done = run("tfg-opt", DENSE, "-p", "tfg-cse,fuse-swish", "-o", tmp_path / "fused.pb", env=env)
    assert "warning: plugin absent" in done.stderr
    assert "loss: float32" in run("tfg-run", tmp_path / "fused.pb", "--random-inputs", env=env).stdout
    assert re.search("fuse-swish +Fuses", run("tfg-opt", "--list-passes", env=env).stdout)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n1 / 0", "bad.py:2: ZeroDivisionError"),
        (WRONG.replace('"wrong"', '"tfg-cse"'), "already a pass 'tfg-cse'"),
        ("import tfg_dialect as t; t.register_op('name: \"Neg\"')", "one of TensorFlow's ops"),
    ],
)
def test_a_bad_plugin_is_one_line(tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    done = run("tfg-opt", DENSE, "--load", tmp_path / "bad.py", check=False)
    assert done.returncode == 1 and message in done.stderr and done.stderr.count("\n") == 1


def test_a_plugins_signature_travels_in_the_text(tmp_path):
    text = run("tfg-opt", DENSE, "--load", EXAMPLES / "fuse_swish.py", "-p", "tfg-cse,fuse-swish").stdout
    assert tfg.Body(tfg.graph_of(tfg.parse(text))).node("out").signature.name == "FusedSwish"


def test_the_example_gradient_is_the_derivative(tmp_path):
    module = tfg.new_module()
    define(module, "f", [F32], lambda g, x: g.Mul(x, g.Sigmoid(x)))
    body = tfg.Body(tfg.graph_of(module))
    inputs = [body.add("Placeholder", attrs={"dtype": F32}, name=name) for name in ("x", "dy")]
    body.add("SymbolicGradient", [inputs], {"f": "f", "Tout": [F32]}, name="dx")
    tfg.save(module, tmp_path / "f.mlir")
    x, dy = np.linspace(-6, 6, 25), np.linspace(1, 2, 25)
    np.savez(tmp_path / "in.npz", x=x, dy=dy)
    plugin = ["--load", EXAMPLES / "fuse_swish.py"]
    passes = "fuse-swish,tfg-inline-symbolic-gradient"
    run("tfg-opt", "f.mlir", *plugin, "-p", passes, "-o", "gradient.mlir", cwd=tmp_path)
    assert "FusedSwish" in {node.op_type for node in tfg.graph_of(tfg.load(tmp_path / "gradient.mlir")).nodes}
    run("tfg-run", "gradient.mlir", *plugin, "--input", "in.npz", "-o", "out.npz", cwd=tmp_path)
    above, below = (at / (1 + np.exp(-at)) for at in (x + 1e-5, x - 1e-5))
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["dx"], dy * (above - below) / 2e-5, atol=1e-5)
