"""Plugins, watching, differences, pictures and the reducer."""

import json
import re
import sys

import numpy as np
import pytest
from support.commands import ROOT, run
from support.programs import F32, define
from support.sketch import AWKWARD_NAMES, Sketch, awkward_graph

import tfg_dialect as tfg

EXAMPLES = ROOT / "examples"
DENSE = EXAMPLES / "dense.pbtxt"
WRONG = """
from tfg_dialect.rules import RulePass, op, rule, x
@rule(op.Relu6(x), op.Softmax(x), op.Tanh(x))
def uncapped(x): return op.Relu(x)
class Wrong(RulePass):
    name, rules = "wrong", [uncapped]
"""


@pytest.fixture
def wrong(tmp_path):
    (tmp_path / "wrong.py").write_text(WRONG)
    return ["--load", tmp_path / "wrong.py", "-p", "wrong", "--check"]


def test_an_installed_plugin_is_found_and_a_broken_one_is_not_fatal(tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tfg_dialect.api.plugins]\na = absent\nb = fuse_swish\n")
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


def test_watching():
    flags = ["--load", EXAMPLES / "fuse_swish.py", "-p", "tfg-cse,tfg-cse,fuse-swish", "--count-rewrites"]
    said = run("tfg-opt", DENSE, *flags, "--print-after-change").stderr
    assert re.findall("IR after (.*)", said) == ["tfg-cse", "fuse-swish"]
    assert said.endswith("Rewrites in fuse-swish\n      1 fuse_swish\n")
    assert run("tfg-opt", DENSE, *flags, "--print-after-all").stderr.count("IR after") == 3


@pytest.mark.parametrize("model", ["dense.pbtxt", "functions.mlir", "model"])
def test_formats_make_no_difference(model, tmp_path):
    tfg.save(tfg.load(EXAMPLES / model), tmp_path / "copy.pb")
    assert run("tfg-diff", EXAMPLES / model, tmp_path / "copy.pb").stdout == ""


@pytest.mark.parametrize(
    ("part", "shown"),
    [
        ('function { signature { name: "g" input_arg { name: "a" type: DT_RESOURCE } } '
         "resource_arg_unique_id { key: 0 value: @ } }", "(resource id)"),
        ('gradient { function_name: "Neg" gradient_func: "f@" }', "(gradient of Neg)"),
        ('registered_gradients { registered_op_type: "Mine" gradient_func: "f@" }', "(registered gradient Mine)"),
    ],
)  # fmt: skip
def test_differences_in_the_library(part, shown, tmp_path):
    files = [tmp_path / "1.pbtxt", tmp_path / "2.pbtxt"]
    functions = 'function { signature { name: "f1" } } function { signature { name: "f2" } }'
    for file in files:
        file.write_text(f"library {{ {functions} {part.replace('@', file.stem)} }}")
    done = run("tfg-diff", *files, check=False)
    assert done.returncode == 1 and shown in done.stdout


def test_differences(tmp_path):
    def graph(file, middle, weight, **options):
        g = Sketch()
        weights = g.body.constant(np.float32([*range(19), weight]), name="w")
        g.Mul(g.Neg(g.input("a"), name=middle), weights, name="out", **options)
        return g.saved(tmp_path / file)

    old, renamed = graph("old.pb", "m", 1), graph("renamed.pb", "n", 1)
    assert run("tfg-diff", old, renamed, check=False).stdout.splitlines() == [
        "graph", "  1 renamed: 1 Neg", "  = n = Neg", "      was 'm'",
    ]  # fmt: skip
    run("tfg-diff", old, renamed, "--ignore-names")
    done = run("tfg-diff", old, graph("new.mlir", "m", 1.5, device="/cpu:0"), check=False)
    assert done.returncode == 1
    assert "value: 1 of 20 elements differ, by up to 0.5" in done.stdout and '-> "/cpu:0"' in done.stdout
    assert run("tfg-diff", old, tmp_path / "absent.pb", check=False).returncode == 2


def with_one(size, position, value, dtype=np.float32):
    array = np.zeros(size, dtype)
    array[position] = value
    return array


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (np.broadcast_to(np.float32(1), (2**20, 2**20)), np.broadcast_to(np.float32(3), (2**20, 2**20)),
         f"{2**40} of {2**40} elements differ, by up to 2; the first at [0, 0]: 1.0 -> 3.0"),
        (np.zeros((3, 2**19), np.int8), with_one((3, 2**19), (2, slice(5, None)), -7, np.int8),
         f"{2**19 - 5} of {3 * 2**19} elements differ, by up to 7; the first at [2, 5]: 0 -> -7"),
        (np.zeros(20, np.float32), with_one(20, 11, -0.0), "1 of 20 elements differ; the first at [11]: 0.0 -> -0.0"),
        (with_one(20, 3, np.nan), with_one(20, [3, 12], np.nan),
         "1 of 20 elements differ; the first at [12]: 0.0 -> nan"),
        (np.zeros(20, bool), with_one(20, 9, True, bool), "1 of 20 elements differ; the first at [9]: False -> True"),
        (np.array([b"a"] * 10, object), np.array([b"a"] * 9 + [b"b"], object),
         "1 of 10 elements differ; the first at [9]: b'a' -> b'b'"),
    ],
    ids=["splat", "blocks", "zeros", "nan", "bool", "string"],
)  # fmt: skip
def test_large_constants_say_where_they_differ(old, new, shown, tmp_path):
    files = [tmp_path / "old.pb", tmp_path / "new.pb"]
    for file, values in zip(files, (old, new), strict=True):
        (g := Sketch()).body.constant(values)
        g.saved(file)
    assert f"value: {shown}\n" in run("tfg-diff", *files, check=False).stdout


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


def test_names_stay_text():
    module = awkward_graph().module
    dot, page = (tfg.to_bytes(module, format).decode() for format in ("dot", "html"))
    labels = re.findall(r'^  n\w+ \[label="((?:[^"\\]|\\.)*)\\nNeg"\];$', dot, re.MULTILINE)
    assert [re.sub(r"\\(.)", r"\1", label).replace("&amp;", "&") for label in labels] == AWKWARD_NAMES
    assert dot.count("dashed") == 1 and dot.count('label="3x3"') == 6
    (graph,) = json.loads(re.search('application/json">([^<]*)</script>', page)[1])
    assert [node["name"] for node in graph["nodes"]][1:-1] == AWKWARD_NAMES


def test_a_module_displays_in_ipython():
    program = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
import tfg_dialect as tfg
print(shell.display_formatter.format(tfg.load({str(DENSE)!r}))[0]["text/html"])
"""
    shown = run(sys.executable, "-c", program).stdout
    assert shown.startswith("<iframe") and "logits_again" in shown and "<script" not in shown


def test_a_fault_that_needs_real_values_is_reduced(wrong, tmp_path):
    g = Sketch()
    node = g.Abs(g.input("a", (40, 40)))
    for _ in range(30):
        node = g.AddV2(node, node)
    g.Neg(g.Relu6(node))
    run("tfg-reduce", g.saved(tmp_path / "big.pb"), *wrong, "-o", small := tmp_path / "small.mlir")
    assert [node.op_type for node in tfg.graph_of(tfg.load(small)).nodes] == ["Const", "Relu6"]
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
