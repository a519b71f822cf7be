import pytest
from support.commands import ROOT, run

RULES = """
from tfg_dialect.rules import RulePass, op, rule, x, y

@rule(op.Neg(op.Neg(x)), dtypes="int32")
def cancel(x):
    return x

@rule(x - y, dtypes="int32")
def subtract(x, y):
    return -x + y

idle = rule(op.Relu(x))(lambda: None)
"""


def prove(*words, **options):
    return run("tfg-prove", "--cases", "8", *words, check=False, **options)


@pytest.fixture
def rules(tmp_path):
    (path := tmp_path / "my 100% rules.py").write_text(RULES)
    return path


def test_each_rule_gets_one_verdict(rules):
    done = prove(rules)
    verdicts = [
        line.partition(", at ranks")[0] for line in done.stdout.splitlines() if not line.startswith(" ")
    ]
    assert done.returncode == 1 and verdicts == [
        "cancel: proved for int32",
        "subtract: refuted for int32",
        "idle: never fired",
        "3 rules: 1 proved, 1 never fired, 1 refuted",
    ]


@pytest.mark.parametrize(("name", "status"), [("cancel", 0), ("subtract", 1), ("idle", 1)])
def test_the_exit_status(rules, name, status):
    assert prove(rules, "--rules", name).returncode == status


def test_the_lit_test_fails_until_the_rule_is_mended(rules, tmp_path):
    prove(rules, "--rules", "subtract", "--lit", tmp_path / "tests")
    config = "import lit.formats\nconfig.test_format = lit.formats.ShTest()\nconfig.suffixes = ['.mlir']\n"
    (tmp_path / "tests" / "lit.cfg.py").write_text(config)
    assert "subtract: refuted" in run("lit", "-v", tmp_path / "tests", check=False).stdout
    rules.write_text(RULES.replace("return -x + y", "return x + (-y)"))
    assert "PASS: " in run("lit", "-a", tmp_path / "tests").stdout


@pytest.mark.parametrize(
    ("mended", "verdict"),
    [
        (
            "rule(x - x, dtypes='float32', finite=True)(lambda x: op.ZerosLike(x))",
            "it declares finite=True, and this run has a NaN",
        ),
        ("rule(x - x, dtypes='int32')(lambda x: op.ZerosLike(x))", "it does not fire on this graph"),
    ],
)
def test_a_narrower_claim_mends_a_rule(tmp_path, mended, verdict):
    file, head = tmp_path / "zero.py", "from tfg_dialect.rules import op, rule, x\nzero = "
    file.write_text(f"{head}rule(x - x, dtypes='float32')(lambda x: op.ZerosLike(x))")
    prove(file, "--lit", tmp_path)
    assert prove(file, "--replay", tmp_path / "zero.mlir").returncode == 1
    file.write_text(head + mended)
    done = prove(file, "--replay", tmp_path / "zero.mlir")
    assert done.returncode == 0 and verdict in done.stdout


def test_an_error_of_the_rule_stays_a_comment(tmp_path):
    head = "from tfg_dialect.rules import rule, x\n@rule(-x, dtypes='int32')\ndef bad(x):\n"
    (tmp_path / "bad.py").write_text(head + "    raise ValueError('a\\nRUN: false\\nEND.')")
    prove(tmp_path / "bad.py", "--lit", tmp_path)
    text = (tmp_path / "bad.mlir").read_text()
    assert text.count("RUN:") == 1 and "END." not in text
    assert "ValueError" in prove(tmp_path / "bad.py", "--replay", tmp_path / "bad.mlir").stdout


def test_the_rules_of_a_pass_include_those_of_its_options():
    done = prove("--passes", "tfg-optimize", "--rules", "multiply_by_zero")
    assert done.stdout.startswith(
        "multiply_by_zero: proved for floats, integers, within rounding, on finite values"
    )


def test_the_rules_of_a_released_plugin_are_judged():
    done = prove(ROOT / "tests/compatibility/releases/684a7bb/plugin.py")
    assert "Traceback" not in done.stderr and done.returncode in (0, 1) and ": " in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a file of rules"),
        (["missing.py"], "there is no such file"),
        (["empty.py"], "empty.py: it has no rules"),
        (["model.pb"], "it is not a .py file"),
        (["broken.py"], "SyntaxError"),
        (["--passes", "tfg-cse"], "tfg-cse is not made of rules"),
        (["--passes", "tfg-remaper"], "did you mean 'tfg-remapper'"),
        (["--passes", "tfg-remapper", "--rules", "fuse_bais"], "did you mean 'fuse_bias'"),
        (["--passes", "tfg-remapper", "--cases", "0"], "must be 1 or more"),
        (["--passes", "tfg-remapper", "--replay", ROOT / "examples/loop.mlir"], "no node 'root'"),
    ],
)
def test_bad_input_is_named(tmp_path, words, message):
    (tmp_path / "empty.py").touch()
    (tmp_path / "model.pb").touch()
    (tmp_path / "broken.py").write_text("def (")
    done = prove(*words, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
