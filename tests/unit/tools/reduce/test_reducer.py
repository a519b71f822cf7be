"""tfg-reduce shrinks a graph and keeps its failure."""

import pytest
from support.commands import DENSE, EXAMPLES, run
from support.plugins import WRONG
from support.sketch import Sketch

import tfg_dialect as tfg


@pytest.fixture
def wrong(tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG)
    return ["--load", tmp_path / "wrong.py", "-p", "wrong", "--check"]


def test_a_fault_that_needs_real_values_is_reduced(wrong, tmp_path):
    g = Sketch()
    node = g.Abs(g.input("a", (40, 40)))
    for _ in range(20):
        node = g.Square(node)
    g.LogicalNot(g.IsInf(node))
    (tmp_path / "wrong.py").write_text(
        WRONG.replace("op.Relu6(", "op.IsInf(").replace("op.Relu(", "op.IsNan(")
    )
    run("tfg-reduce", g.saved(tmp_path / "big.pb"), *wrong, "-o", small := tmp_path / "small.mlir")
    assert [node.op_type for node in tfg.graph_of(tfg.load(small)).nodes] == ["Const", "IsInf"]
    assert small.stat().st_size < 1000
    assert "suspect: uncapped" in run("tfg-opt", small, *wrong, check=False).stderr


@pytest.mark.parametrize(("model", "op_type"), [("model", "MatMul"), ("functions.mlir", "Neg")])
def test_models_and_functions_are_reduced(model, op_type):
    text = run("tfg-reduce", EXAMPLES / model, "--", "sh", "-c", f"! grep -q '= {op_type}(' {{}}").stdout
    module = tfg.parse(text)
    assert len(tfg.graph_of(module).nodes) <= 3 and not tfg.functions_of(module) and f"= {op_type}(" in text


def test_the_reducer_keeps_the_kind_of_failure():
    script = "grep -q L2Loss {} && exit 3; exit 4"
    assert "L2Loss" in run("tfg-reduce", DENSE, "--", "sh", "-c", script).stdout
    done = run("tfg-reduce", DENSE, "-p", "tfg-cse", "--check", check=False)
    assert done.returncode == 1 and "does not fail" in done.stderr


def test_the_tools_take_regions(tmp_path):
    module = tfg.parse(
        """
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %p, %c0 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %c1 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c2 = StatelessIf(%p, %x) name("y") {Tcond = i1, Tin = [f32], Tout = [f32],
      then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>}
      : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %t, %c = Tanh(%a) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%t) : tensor<*xf32>
}"""
    )
    tfg.run_passes(module, "tfg-functional-to-region")
    assert "IfRegion" in tfg.to_text(module) and b"Tanh" in tfg.to_bytes(module, "dot")
    for name in ("regions.mlir", "plain.pb"):
        tfg.save(module, tmp_path / name)
    run("tfg-diff", tmp_path / "regions.mlir", tmp_path / "plain.pb")
    (tmp_path / "wrong.py").write_text(WRONG)
    flags = ["--load", tmp_path / "wrong.py", "-p", "wrong", "--check"]
    small = tfg.parse(run("tfg-reduce", tmp_path / "regions.mlir", *flags).stdout)
    assert not tfg.functions_of(small) and len(tfg.graph_of(small).nodes) <= 3
