"""Pyright finds the mistakes in a file of rules, and none in right ones. It comes with the extra `dev`."""

import json
import shutil
import sysconfig
import venv
from pathlib import Path

import pytest
from support.commands import ROOT, run

HEADER = """\
import numpy as np
from xdsl.ir import SSAValue

import tfg_dialect as tfg
from tfg_dialect.rules import AddN, Cast, ConcatV2, LeakyRelu, MatMul, Relu, Term, Value, _FusedMatMul
from tfg_dialect.rules import const, fusion, many, op, rule, var, x, y

"""

RIGHT = """
MatMul(x, const("w"), transpose_a=var("flipped"), transpose_b=True).exclusive()
op.LeakyRelu(2 * x, alpha=0.5) + LeakyRelu(x, alpha=1)
Cast(np.ones(3), DstT=tfg.DType.INT8)
ConcatV2(x, y, x, 0), ConcatV2([x, y], 0), ConcatV2(many("parts"), const("axis")), AddN(many(Relu(x)))
_FusedMatMul(x, y, fused_ops=["BiasAdd"])
(op.Add | op.AddV2).named("add")(x, y), Relu.named("relu")(x), op["Addons>Gelu"](x, approximate=True)
fusion("Softsign").patterns


@rule(Relu(x).named("node"))
def operators(x: Value, node: tfg.NodeOp) -> Term | Value:
    return -(x * 2 + 1) / x @ x if tfg.dtype_of(x) else node.inputs[0]


def inputs(node: tfg.NodeOp) -> list[Value]:
    return [operand for operand in node.inputs if isinstance(operand, Value)]


def plain(value: Value) -> SSAValue:
    return value
"""

MISTAKES = {
    "from tfg_dialect.rules import Reluu": '"Reluu" is unknown import symbol',
    "op.Reluu(x)": 'Cannot access attribute "Reluu"',
    "Relu(x, y)": "Expected 1 positional argument",
    "op.MatMul(x)": "Expected 1 more positional argument",
    "ConcatV2(x)": "Expected 1 more positional argument",
    "Relu.named('relu')(x, y)": "Expected 1 positional argument",
    "MatMul(x, y, transpose_c=True)": 'No parameter named "transpose_c"',
    "op.MatMul(x, y, transpose_a='yes')": 'parameter "transpose_a"',
    "Cast(x, DstT='float32')": 'parameter "DstT"',
    "Relu(many('items'))": 'parameter "features"',
    "Relu(op.Neg)": 'parameter "features"',
    "Relu(x).exclusively()": 'Cannot access attribute "exclusively"',
    "def f(value: Value): return value.shape": 'Cannot access attribute "shape"',
}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """By file, the line and text of each. The package is found as a user's pyright finds an editable install."""
    folder, environment = tmp_path_factory.mktemp("rules"), tmp_path_factory.mktemp("venv")
    venv.create(environment)
    (site_packages,) = environment.glob("lib/*/site-packages")
    (site_packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    run(environment / "bin/python", ROOT / "scripts/link_tree.py", "--install")
    for example in ROOT.glob("examples/*.py"):
        if "tfg_dialect.rules" in example.read_text():
            shutil.copy(example, folder)
    (folder / "right.py").write_text(HEADER + RIGHT)
    (folder / "wrong.py").write_text(HEADER + "\n".join(MISTAKES))
    done = run("pyright", "--outputjson", "--pythonpath", environment / "bin/python", cwd=folder, check=False)
    found = {file.name: [] for file in folder.iterdir()}
    for report in json.loads(done.stdout)["generalDiagnostics"]:
        if report["severity"] == "error":
            found[Path(report["file"]).name].append((report["range"]["start"]["line"], report["message"]))
    return found


def test_pyright_finds_each_mistake_and_nothing_else(errors):
    wrong = errors.pop("wrong.py")
    assert {"right.py", "merge_qkv.py", "fuse_layer_norm.py"} <= errors.keys()
    assert errors == {name: [] for name in errors}
    assert [line - HEADER.count("\n") for line, _ in wrong] == [*range(len(MISTAKES))]
    for (_, message), expected in zip(wrong, MISTAKES.values(), strict=True):
        assert expected in message
