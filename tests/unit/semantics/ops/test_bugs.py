"""A mistake in an op's code shows as a bug, and a node that is at fault does not."""

import numpy as np
import pytest
from support.commands import DENSE, run
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType, TensorInfo
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.core.inference import infer
from tfg_dialect.semantics.ops.kernel_support.values import Variable

FAULTY = """\
import tfg_dialect as tfg
from tfg_dialect.rules import RulePass, op, rule, x

@tfg.{decorator}("MatMul")
def faulty(a, b):
    return a.no_such_method()

@rule(op.Sigmoid(x))
def looks_at_shapes(x, match):
    return None if match.shape(x) else None
class Looking(RulePass):
    name, rules = "looking", [looks_at_shapes]
"""


@pytest.mark.parametrize(
    ("decorator", "command"),
    [
        ("kernel", ["tfg-run", "--random-inputs"]),
        ("kernel", ["tfg-opt", "-p", "tfg-cse", "--check"]),
        ("shape_rule", ["tfg-opt", "-p", "tfg-shape-inference"]),
        ("shape_rule", ["tfg-opt", "-p", "tfg-shape-inference", "--verify-diagnostics"]),
        ("shape_rule", ["tfg-opt", "-p", "looking"]),
    ],
)
def test_a_command_fails_with_the_node_and_the_line(decorator, command, tmp_path):
    (plugin := tmp_path / "faulty.py").write_text(FAULTY.format(decorator=decorator))
    done = run(*command, DENSE, "--load", plugin, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"(MatMul): a bug in its {decorator.replace('_', ' ')}: {plugin}:6: AttributeError" in done.stderr


@pytest.mark.parametrize("error", [TypeError, AttributeError, KeyError, NameError, ZeroDivisionError])
def test_folding_does_not_hide_a_bug(error):
    @tfg.kernel("Neg", exact=True)
    def faulty(x):
        raise error("slip")

    module = tfg.new_module()
    define(module, "f", [], lambda g: g.Neg(g.constant(1, F32)))
    with pytest.raises(tfg.OpBug, match=r"function 'f': node 'n/Neg' \(Neg\): a bug in its kernel") as caught:
        tfg.run_passes(module, "tfg-constant-folding")
    assert isinstance(caught.value.__cause__, error) and not isinstance(caught.value, tfg.TfgError)
    assert str(caught.value).count("function 'f'") == 1


def test_a_wrong_number_of_outputs_is_a_bug():
    module = tfg.new_module()
    _, g = graph_builder(module)
    g.Neg(g.constant(1, F32))
    tfg.kernel("Neg", exact=True)(lambda x: [x, x])
    for use in tfg.Interpreter(module).run, lambda: tfg.run_passes(module, "tfg-constant-folding"):
        with pytest.raises(
            tfg.OpBug, match=r"\(Neg\): a bug in its kernel: .*py:\d+: it returns 2 outputs, not 1"
        ):
            use()
    tfg.shape_rule("Neg")(lambda x: [])
    with pytest.raises(tfg.OpBug, match=r"a bug in its shape rule: .* it returns 0 outputs, not 1"):
        tfg.ShapeAnalysis(module)


def test_a_bug_in_a_step_names_both_ops():
    tfg.kernel("Abs")(lambda x: x.absolute())
    with pytest.raises(tfg.OpBug, match=r"^Softsign: Abs: a bug in its kernel"):
        evaluate("Softsign", [np.ones(2, np.float32)], {"T": F32})


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda g, node, dy: [g.Mull(dy, 2)], "there is no op 'Mull'; did you mean 'Mul'"),
        (lambda g, node, dy: [node.input[0]], "AttributeError"),
        (lambda g, node, dy: dy, "it must return a list"),
        (lambda g, node, dy: [dy, dy], "it returns 2 gradients for 1 inputs"),
    ],
)
def test_a_faulty_gradient_rule_is_not_skipped(rule, message):
    tfg.gradient_rule("Softplus")(rule)
    module = tfg.new_module()
    define(module, "f", [F32], lambda g, x: g.Softplus(x))
    _, g = graph_builder(module)
    x = g.Placeholder(dtype=F32)
    g.SymbolicGradient([x, x], f="f", Tout=[F32])
    with pytest.raises(
        tfg.OpBug, match=rf"\(Softplus\): a bug in its gradient rule: .*test_bugs.py.*{message}"
    ):
        tfg.run_passes(module, "tfg-inline-symbolic-gradient")


ONES, AXIS = np.ones((2, 2), np.float32), np.zeros((), np.int32)
PACK = {"T": F32, "N": 1}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Pack", [ONES], {**PACK, "axis": tfg.PlaceholderAttr("axis")}, "'axis' has a value only in a call"),
        ("Pack", [ONES], {**PACK, "axis": "first"}, "attribute 'axis' is not of the kind int"),
        ("Unpack", [ONES], {"T": F32}, "attribute 'num' is missing"),
        (
            "Split",
            [AXIS, ONES],
            {"T": F32, "num_split": 0},
            "'num_split' is 0, but must be at least 1|multiple",
        ),
        ("Transpose", [ONES], {"T": F32, "Tperm": DType.INT32}, "it has 1 inputs, not 2"),
    ],
)
def test_an_invalid_node_is_the_fault_of_the_input(op, inputs, attrs, message):
    with pytest.raises(tfg.KernelError, match=message):
        evaluate(op, inputs, attrs)
    with pytest.raises(tfg.TfgError, match=message):
        infer(op, [*map(TensorInfo.of_constant, inputs)], attrs)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "message"),
    [
        ("Neg", [Variable("v")], {"T": F32}, "resources and tensor lists are not implemented"),
        ("AddN", [ONES, Variable("v")], {"T": F32, "N": 2}, "input 1 is a Variable, not float32"),
        ("StackPopV2", [Variable("v")], {"elem_type": F32}, "input 0 is a Variable, not a Stack"),
        ("TensorListLength", [ONES], {}, "input 0 is a tensor of float32, not variant"),
    ],
)
def test_a_handle_in_the_wrong_place_is_the_fault_of_the_input(op, inputs, attrs, message):
    with pytest.raises(tfg.TfgError, match=message):
        evaluate(op, inputs, attrs)


UNREADABLE = """
node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
  attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } tensor_content: "abc" } } } }
node { name: "y" op: "Neg" input: "c" attr { key: "T" value { type: DT_FLOAT } } }
"""


def test_an_unreadable_tensor_is_the_fault_of_the_input(tmp_path):
    (graph := tmp_path / "graph.pbtxt").write_text(UNREADABLE)
    assert "Neg(" in run("tfg-opt", graph, "-p", "tfg-shape-inference,tfg-constant-folding").stdout
    done = run("tfg-run", graph, "--fetches", "y", check=False)
    assert done.returncode == 1 and "node 'c' (Const)" in done.stderr and "bug" not in done.stderr


def test_a_missing_attribute_is_no_contradiction_of_shapes():
    module = tfg.new_module()
    body, g = graph_builder(module)
    image = g.Placeholder(dtype=F32, shape=(1, 2, 2, 1))
    node = body.add("Conv2D", [image, image], {"strides": [1, 1, 1, 1], "padding": "SAME"})
    del node.attributes["strides"]
    shapes = tfg.ShapeAnalysis(module)
    assert shapes.shape(node.outputs[0]) is None and not shapes.contradictions
