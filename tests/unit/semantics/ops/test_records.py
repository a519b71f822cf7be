"""The table of records: how families and plugins fill it, and what it refuses."""

import ast
import sys
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from support.commands import DENSE, ROOT, run
from support.programs import F32, graph_builder

import tfg_dialect as tfg
from tfg_dialect.ir.lookup import add_op_signatures
from tfg_dialect.proto.schemas import OpDef
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.core.record_table import all_records
from tfg_dialect.semantics.ops.core.records import BUILT_IN, define

FAMILIES = sorted((ROOT / "semantics/ops").glob("[!_]*.py"))


def test_each_op_is_defined_in_one_family_by_its_literal_name():
    """Families are found by these literals, and no built-in code may use the decorators for plugins."""
    files = defaultdict(list)
    for family in FAMILIES:
        source = family.read_text()
        assert "core.record_table" not in source, family
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "define":
                for argument in call.args:
                    files[ast.literal_eval(argument)].append(family.name)
    assert {name: found for name, found in files.items() if len(found) > 1} == {}
    assert all_records().keys() >= files.keys() == BUILT_IN.keys()


def test_families_stay_small_enough_to_read():
    assert [family.name for family in FAMILIES if family.read_text().count("\n") > 400] == []


LOADED = """
import sys
import tfg_dialect as tfg
module = tfg.load(sys.argv[1])
tfg.run_passes(module, sys.argv[2])
tfg.to_bytes(module), tfg.to_text(module)
print(*(name.removeprefix("tfg_dialect.semantics.") for name in sys.modules))
"""


def test_only_the_families_that_a_run_needs_are_loaded():
    assert "ops" not in run(sys.executable, "-c", LOADED, DENSE, "").stdout.split()
    loaded = run(sys.executable, "-c", LOADED, DENSE, "tfg-shape-inference").stdout.split()
    assert "ops.contractions" in loaded and "ops.convolutions" not in loaded


@pytest.mark.parametrize(
    ("name", "parts", "message"),
    [
        ("Lgama", {}, "TensorFlow has no op 'Lgama'; did you mean 'Lgamma'"),
        ("Neg", {}, "Neg is defined twice"),
        (
            "RiscAdd",
            {"kernel": lambda x: x},
            r"the kernel of RiscAdd takes \(x\), but will be given \(x, y\)",
        ),
        (
            "RiscAdd",
            {"shape": lambda a, b, *, axis=0: ()},
            "asks for 'axis', but the op has no such attribute",
        ),
    ],
)
def test_a_family_is_checked(name, parts, message):
    all_records()
    with pytest.raises(tfg.OpBug, match=message):
        define(name, **parts)


@pytest.mark.parametrize(
    ("decorator", "op", "function", "message"),
    [
        ("kernel", "MatMul", lambda a, b, *, transpose: a, "asks for 'transpose'.*did you mean 'transpose_"),
        ("kernel", "MatMul", lambda a, b, *, transpose_c=False: a, "'transpose_c'.*did you mean 'transpose_"),
        ("kernel", "Neg", lambda x, y: x, r"takes \(x, y\), but will be given \(x\)"),
        ("kernel", "LeakyRelu", lambda x, alpha: x, r"did you mean '\*, alpha'"),
        ("kernel", "Neg", partial(lambda k, x, y: x, 2), r"takes \(x, y\), but will be given \(x\)"),
        ("kernel", "Assert", lambda: None, r"will be given \(condition, \*data\)"),
        ("shape_rule", "Sub", lambda x: x, r"the shape rule of Sub takes \(x\), but will be given \(x, y\)"),
        ("shape_rule", "Neg", lambda x, *, state: x, "asks for 'state'"),
        ("gradient_rule", "Neg", lambda g, dy: [dy], r"will be given \(g, node, y_gradient\)"),
        ("gradient_rule", "TopKV2", lambda g, node, dy: [], "values_gradient, indices_gradient"),
        (
            "gradient_rule",
            "LeakyRelu",
            lambda g, node, dy, *, alpha: [],
            r"did you mean node.attr\('alpha'\)",
        ),
        ("decomposition", "Softplus", lambda x: x, r"will be given \(g, features\)"),
    ],
)
def test_a_plugin_is_checked(decorator, op, function, message):
    with pytest.raises(tfg.TfgError, match=message):
        getattr(tfg, decorator)(op)(function)


def test_what_a_plugin_may_do_without_complaint(caplog):
    tfg.kernel("Conv2D", "Conv3D")(lambda x, filters, *, explicit_paddings=(): x)
    tfg.kernel("AddN")(lambda x, y: x + y)
    tfg.kernel("Neg")(lambda x, *, state, node_name, _hint=None: -x)
    tfg.kernel("CountWords")(lambda text: text)
    assert caplog.text == ""


def test_a_likely_slip_in_an_op_name_is_pointed_out(caplog):
    tfg.kernel("Matmul")(lambda a, b: a @ b)
    assert "a kernel is for 'Matmul', which is not a known op; did you mean 'MatMul'" in caplog.text


def test_a_signature_that_comes_with_a_module_is_checked_on_first_use(caplog):
    tfg.kernel("Scaled")(lambda x, *, factr=3: x * factr)
    op_def = OpDef(name="Scaled")
    op_def.input_arg.add(name="x", type=F32)
    op_def.output_arg.add(name="y", type=F32)
    op_def.attr.add(name="factor", type="int")
    module = tfg.new_module()
    add_op_signatures(module, [op_def])
    body, g = graph_builder(module)
    body.add("Scaled", [g.constant(2, F32)], {"factor": 5}, name="y")
    assert tfg.Interpreter(module).run({}, ["y"])["y"] == 6
    assert "asks for 'factr', but the op has no such attribute; did you mean 'factor'?" in caplog.text


REPLACING = """
import numpy as np, tfg_dialect as tfg
tfg.kernel("Neg")(lambda x: x)
from tfg_dialect.semantics.ops.core.computing import evaluate
from tfg_dialect.semantics.ops.core.record_table import all_records
assert all_records()["Neg"].gradient and evaluate("Neg", [np.ones(())], {}) == [1]
"""


def test_a_plugin_replaces_one_part_before_or_after_the_family_loads():
    run(sys.executable, "-c", REPLACING)
    assert evaluate("Neg", [np.ones(())], {}) == [-1]
    tfg.kernel("Neg")(lambda x: x)
    assert evaluate("Neg", [np.ones(())], {}) == [1]


def test_random_ops_and_restoring_never_fold():
    module = tfg.new_module()
    body, g = graph_builder(module)
    g.RandomUniform(g.constant([2]), dtype=F32, seed=1)
    words = [g.constant(np.array(text, object), None) for text in (b"file", [b"key"], [b""])]
    g.RestoreV2(*words, dtypes=[F32])
    tfg.run_passes(module, "tfg-constant-folding{approximate=RandomUniform,RestoreV2}")
    assert [node.op_type for node in body.nodes if node.op_type != "Const"] == ["RandomUniform", "RestoreV2"]


def test_a_keyword_with_a_default_may_be_a_setting_of_the_function(caplog):
    tfg.kernel("Lgamma")(lambda x, *, my_offset=1: x + my_offset)
    module = tfg.new_module()
    body = tfg.Body(tfg.graph_of(module))
    body.add("Lgamma", [body.constant(2.0)], name="y")
    assert tfg.Interpreter(module).run({}, ["y"])["y"] == 3
    assert "asks for 'my_offset'" in caplog.text
