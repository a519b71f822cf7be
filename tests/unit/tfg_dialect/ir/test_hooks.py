import pytest
from support.commands import run

TEXT = 'module {\n  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {\n    %ctl = NoOp name("n")\n  }\n}'

PRELUDE = """
import tfg_dialect as tfg
from tfg_dialect.dialect import new_context
from xdsl.parser import Parser
"""


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("tfg.TensorAttr.of([1, 2])", "dense<[1, 2]>"),
        ("tfg.new_module()", "tfg.graph #tf_type.version<"),
        (f"tfg.graph_of(Parser(new_context(), {TEXT!r}).parse_module()).nodes[0].describe()", "node 'n'"),
    ],
    ids=["tensor", "op", "parser"],
)
def test_xdsl_loads_the_text_syntax_on_first_use(expression, expected):
    assert expected in run("python", "-c", f"{PRELUDE}print({expression})", cold=True).stdout


def test_converting_a_graph_loads_no_text_syntax(tmp_path):
    program = (
        PRELUDE + "import sys; tfg.save(tfg.new_module(), 'g.pb'); tfg.load('g.pb'); print(*sys.modules)"
    )
    loaded = run("python", "-c", program, cold=True, cwd=tmp_path).stdout.split()
    assert "tfg_dialect.importers.graph" in loaded and "tfg_dialect.syntax" not in loaded
